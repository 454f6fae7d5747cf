version: 1
server: ${SWITCH_URL:-http://127.0.0.1:8000}
agents:
  desk:
    description: Helps customers, and refunds orders with approval
    plugin: ./desk.ts
    addressing: anyone
    config: &model
      url: ${MODEL_URL:-http://127.0.0.1:11434/v1}
      model: ${MODEL:-llama3.2}
  clerk:
    description: Looks up orders
    plugin: ./clerk.ts
    addressing: anyone
    config: *model
rooms:
  support:
    description: Where refunds are decided
    bridge: default
    agents: [desk, clerk]
