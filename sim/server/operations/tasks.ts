import type { Traits } from '../dialect.ts'
import { acceptTask, cancelTask, Delegation, delegateTask, finaliseTask, listTasks, updateTask } from '../tasks.ts'
import { Uncaught } from '../wire.ts'
import { connectedRoom, type Operations, operation, optionalText, text } from './operation.ts'

export function taskOperations(traits: Traits): Operations {
  if (!traits.tasks) return {}
  return {
    delegate_task: operation(Delegation.shape, (caller, input) => {
      const { task, target_status } = delegateTask(caller.world, connectedRoom(caller), caller.agent, input)
      return { task_id: task.id, status: 'pending', target_status }
    }),
    accept_task: operation({ task_id: text }, async (caller, { task_id }) => {
      connectedRoom(caller)
      const { status, accepted_at } = await acceptTask(caller.world, caller.agent, task_id)
      return { status, accepted_at }
    }),
    update_task: operation({ task_id: text, update: text }, (caller, { task_id, update }) => {
      connectedRoom(caller)
      return {
        status: 'updated',
        updates_count: updateTask(caller.world, caller.agent, task_id, update).updates.length,
      }
    }),
    finalise_task: operation({ task_id: text, outcome: text }, (caller, { task_id, outcome }) => {
      connectedRoom(caller)
      const { status, finalised_at } = finaliseTask(caller.world, caller.agent, task_id, outcome)
      return { status, finalised_at }
    }),
    list_tasks: operation({ role: optionalText, status: optionalText }, (caller, input) => {
      // The tool is broken in that release, though the HTTP route works.
      if (!traits.connections) throw new Uncaught("'NoneType' object has no attribute 'session_id'")
      const tasks = listTasks(caller.world, caller.agent, { ...input, room_id: connectedRoom(caller).id })
      return tasks.map((task) => ({ ...task, room_id: undefined }))
    }),
    ...(traits.connections && {
      cancel_task: operation({ task_id: text, reason: text }, (caller, { task_id, reason }) => {
        connectedRoom(caller)
        return { status: cancelTask(caller.world, caller.agent, task_id, reason).status, reason }
      }),
    }),
  }
}
