version: 1
server: ${SWITCH_URL:-http://127.0.0.1:8000}
agents:
  deployer:
    description: Deploys what an approver has approved
    plugin: ./deploy-approval.ts
    addressing: anyone
    config:
      # A sample id: in "switch-agents dev", "/as ada" has it. On a real server, "@deployer whoami" tells you yours.
      approvers: ["@ada:stand-in"]
      deployUrl: ${DEPLOY_URL}
rooms:
  deploys:
    description: Ask for and approve deploys
    bridge: default
    agents: [deployer]
