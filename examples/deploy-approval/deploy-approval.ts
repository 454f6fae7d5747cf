import { createHash } from 'node:crypto'
import { definePlugin, type Grant, type Plugin, sleep, z } from 'switch-agents'
import { type DeployStep, postTo } from './deploy-step.ts'
import { applyLine, codeOf, type DeployRequest, Deploys, describe } from './requests.ts'

const Config = z.object({
  room: z.string(),
  ledger: z.string(),
  /** Sender ids, which `whoami` tells. Anyone can take an approver's name. */
  approvers: z.array(z.string()).min(1),
  deployUrl: z.url(),
})

/** Either agent records requests and approvals in the ledger. The one that holds the lease deploys. */
export function deployApproval(stepFor: (url: string) => DeployStep): Plugin<typeof Config> {
  return definePlugin({
    name: 'deploy-approval',
    config: Config,
    setup(agent, config) {
      const deploy = stepFor(config.deployUrl)
      const initial = (): Map<string, DeployRequest> => new Map()
      const ledger = agent.ledger(config.ledger, Deploys, { initial, apply: applyLine })
      // The role makes @deployer reach whichever agent is on duty.
      const lease = agent.lease(config.ledger, 'deployer', { role: { room: config.room, name: 'deployer' } })
      const requests = (): DeployRequest[] => [...ledger.state.values()]

      const target = z.object({ env: z.enum(['staging', 'prod']), version: z.string().regex(/^\w[\w.+-]{0,63}$/) })
      agent.command('deploy', { description: 'asks for a deploy', args: target }, async (ctx) => {
        const key = createHash('sha256').update(ctx.id).digest('hex')
        await ledger.append(Deploys.REQUESTED, { key, ...ctx.args, by: ctx.sender })
        // Promise nothing until the standby can read it.
        await ledger.sent()
        await ctx.reply(`Requested. An approver other than ${ctx.sender.name} can say \`approve ${codeOf({ key })}\`.`)
      })

      const approval = {
        description: 'approves a deploy',
        args: z.object({ code: z.string() }),
        allow: config.approvers,
      }
      agent.command('approve', approval, async (ctx) => {
        await ledger.sync()
        const request = requests().find((each) => codeOf(each) === ctx.args.code)
        if (!request) return ctx.reply('There is no such request. `pending` lists them.')
        if (request.by.id === ctx.sender.id) return ctx.reply('You cannot approve your own request.')
        const isDecided = request.status !== 'pending'
        if (!isDecided) await ledger.append(Deploys.APPROVED, { key: request.key, by: ctx.sender })
        await ledger.sent()
        return ctx.reply(isDecided ? 'That was already approved.' : `Approved ${describe(request)}.`)
      })

      agent.command('pending', { description: 'lists what waits for approval' }, async (ctx) => {
        await ledger.sync()
        const pending = requests().filter(({ status }) => status === 'pending')
        await ctx.reply(pending.map((each) => `- ${describe(each)}, by ${each.by.name}`).join('\n') || 'Nothing waits.')
      })

      /** Deploys what is approved, one at a time, until the grant ends. */
      async function serve({ signal }: Grant): Promise<void> {
        // The last holder may have finished something that this agent has not heard of yet.
        await ledger.sync()
        for (; ; await sleep(agent.clock, 1_000, signal)) {
          const request = requests().find(({ status }) => status === 'approved')
          if (!request || !lease.held) continue
          const ok = await deploy(request, signal)
          await agent
            .room(config.room)
            .post(`${ok ? 'Deployed' : 'Could not deploy'} ${describe(request)}.`, { signal })
          await ledger.append(Deploys.FINISHED, { key: request.key, ok })
        }
      }

      agent.onStart(() => lease.whileHeld(serve))
    },
  })
}

export default deployApproval(postTo)
