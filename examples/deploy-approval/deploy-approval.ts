import { type ConversationOptions, definePlugin, defusePings, duration, type Plugin, z } from 'switch-agents'
import { type DeployService, serviceAt } from './service.ts'

const Config = z.object({
  /** Sender ids, which `whoami` tells. Anyone can take an approver's name. */
  approvers: z.array(z.string()).min(1),
  deployUrl: z.url(),
  approveWithin: duration.prefault('24h'),
  verifyAfter: duration.prefault('10m'),
})

const args = z.object({ env: z.enum(['staging', 'prod']), version: z.string().regex(/^\w[\w.+-]{0,63}$/) })

const LONG_WORK: ConversationOptions = {
  concurrency: 'thread',
  cancelOn: 'stop',
  onCancel: (ctx) => ctx.reply('Stopped. A deploy that had begun is not undone.'),
  retry: { attempts: 8, backoff: '5s' },
}

/** Plans a deploy, waits for someone else's approval, deploys, and checks the result later. */
export function deployApproval(serviceFor: (url: string) => DeployService): Plugin<typeof Config> {
  return definePlugin({
    name: 'deploy-approval',
    config: Config,
    setup(agent, { approvers, deployUrl, approveWithin, verifyAfter }) {
      const service = serviceFor(deployUrl)

      agent.command('deploy', { description: 'asks for a deploy', args, ...LONG_WORK }, async (ctx) => {
        const from = approvers.filter((id) => id !== ctx.sender.id)
        if (from.length === 0) return ctx.reply('You are the only approver, so someone else has to ask.')

        // A step, so that what is deployed is what was approved, even if `latest` has moved by a restart.
        const plan = await ctx.step('plan', () => service.plan(ctx.args, ctx.signal))
        const target = { env: ctx.args.env, version: plan.version }
        const what = `${target.version} to ${target.env}`
        const detail = defusePings(plan.changes)
        const { approved, by } = await ctx.approve(`Deploy ${what}?`, { from, detail, timeout: approveWithin })
        if (!approved) {
          return ctx.reply(`Not deploying: ${by ? `${by.name} said no` : 'nobody approved in time'}.`, {
            inThread: true,
          })
        }

        const order = { ...target, key: ctx.id, approvedBy: by.id }
        const { ok, report } = await ctx.step('deploy', () => service.deploy(order, ctx.signal))
        if (!ok) return ctx.reply(`Could not deploy ${what}: ${defusePings(report)}`)
        await ctx.reply(`Deployed ${what}.`, { inThread: true })

        await ctx.sleep(verifyAfter)
        const health = await ctx.step('verify', () => service.verify(target, ctx.signal))
        const verdict = `${what} is ${health.ok ? 'healthy' : 'NOT healthy'}: ${defusePings(health.report)}`
        return ctx.reply(verdict, { key: 'verdict' })
      })

      agent.onDeadLetter(({ room, event, error }) =>
        room?.post(`I gave up on a deploy, so see how far it got. ${error}`, { thread: event.thread ?? event.id }),
      )
    },
  })
}

export default deployApproval(serviceAt)
