import { NEWEST_DIALECT } from '../../sim/server/dialect.ts'

export const EMPTY_MANIFEST = `# yaml-language-server: $schema=./node_modules/switch-agents/switch.rooms.schema.json
version: 1
server: \${SWITCH_URL:-http://127.0.0.1:8000}
`

export function pluginSource(name: string): string {
  return `import { definePlugin, z } from 'switch-agents'

export default definePlugin({
  name: '${name}',
  config: z.object({ greeting: z.string().default('Hello') }),
  setup(agent, config) {
    agent.on('mention', async (ctx) => {
      if (!ctx.command) await ctx.reply(\`\${config.greeting}, \${ctx.sender.name}!\`)
    })

    const args = z.object({ by: z.number().default(1) })
    agent.command('count', { description: "adds to this room's total", args }, async (ctx) => {
      const total = (ctx.state.get<number>('total') ?? 0) + ctx.args.by
      ctx.state.set('total', total)
      await ctx.reply(\`The total is \${total}.\`)
    })
  },
})
`
}

export function testSource(name: string): string {
  return `import assert from 'node:assert/strict'
import { test } from 'node:test'
import { createWorld } from 'switch-agents/testing'
import plugin from './${name}.ts'

test('greets whoever mentions it', async () => {
  const world = createWorld({ dialect: '${NEWEST_DIALECT}' })
  await world.start(plugin)
  assert.deepEqual(await world.person('ada').say('@${name} hi'), ['Hello, ada!'])
})

test('keeps its total through a crash', async () => {
  const world = createWorld({ dialect: '${NEWEST_DIALECT}' })
  const agent = await world.start(plugin)
  const ada = world.person('ada')
  await ada.say('@${name} count 2')
  agent.crash()
  await agent.restart()
  assert.deepEqual(await ada.say('@${name} count'), ['The total is 3.'])
})
`
}
