// Which chat app a room goes on, and whether Switch could make its channel there.
import { ConfigError } from '../../framework/base/errors.ts'
import { suggest } from '../manifest/faults.ts'
import type { RoomSpec } from '../manifest/schema.ts'
import type { Actor, Bridge, ServerState } from './state.ts'

export function bridgeFor(state: ServerState, room: string, spec: RoomSpec): Bridge | undefined {
  const wanted = spec.bridge?.toLowerCase()
  if (wanted === undefined || state.isBlind) return undefined
  if (wanted === 'default') {
    const bridge = state.bridges.find(({ isDefault }) => isDefault)
    return bridge ?? (state.bridges.length === 1 ? state.bridges[0] : undefined)
  }
  const bridge = state.bridges.find((each) => each.name.toLowerCase() === wanted || each.id === wanted)
  if (bridge) return bridge
  const choices = ['default', ...state.bridges.map((each) => each.name)]
  throw new ConfigError(
    'unknown_bridge',
    `This server has no bridge named ${spec.bridge} for ${room}.`,
    suggest(wanted, choices),
  )
}

/** Why Switch would refuse `by` a channel for the room, and what to do about it. */
export function obstacleOn(
  bridge: Bridge,
  state: ServerState,
  room: string,
  spec: RoomSpec,
  by: Actor,
): string | undefined {
  const start = `${room} is on no chat app, since`
  const byHand = `make the channel in the chat app, add Switch to it, and write the id of the room that appears as rooms.${room}.id`
  if (!bridge.isActive) return `${start} ${bridge.name} is not running. Start it in the gateway, and bootstrap again.`
  if (!bridge.makesChannels) {
    return `${start} Switch cannot make channels in ${bridge.name}. Have an admin allow that, if the chat app can; or ${byHand}.`
  }
  if (spec.visibility?.read !== 'private') return undefined
  if (!bridge.makesPrivateChannels) {
    return `${start} Switch cannot make a private channel in ${bridge.name}. Make the room public, or ${byHand}.`
  }
  if (!bridge.needsLinkedOwner || !state.agents.get(by ?? '')?.isOwnedByNobody) return undefined
  return `${start} a private channel in ${bridge.name} needs an owner with an account there, and no person owns ${by}. Make the room public, or ${byHand}.`
}
