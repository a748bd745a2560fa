// The page's whole state, and every way in which it changes. Nothing here touches the page.
//
// Handlers do not change the page: they send an action. `update` gives the next state, and main.js
// makes the game, the address and the page agree with it. A new `activity` object means that the
// old one stops and this one starts, even if the two are equal, as in a rematch.

/** @import { Outcome, Phase, Presence } from 'volley-web' */

/**
 * @typedef {{ difficulty?: string, lives?: number }} Settings
 *
 * @typedef {object} Match What to ask the server for.
 * @property {'match'} kind
 * @property {string} match
 * @property {boolean} [spectate]
 * @property {string} [token]
 * @property {string} [player] In place of the name that the lobby remembers.
 * @property {string} [pack] With `settings`, for a match that this player turns out to create.
 * @property {Settings} settings
 * @property {number} [corruptAt] The tick at which to force a desync.
 *
 * @typedef {{ kind: 'offline', pack: string, settings: Settings }} Offline
 * @typedef {{ kind: 'replay', name: string, bytes: Uint8Array }} Replay
 * @typedef {{ kind: 'loading' } | { kind: 'broken', reason: string } | { kind: 'lobby' }} Idle
 * @typedef {Match | Offline | Replay | Idle} Activity
 *
 * @typedef {object} Progress The part of a session's status that the page puts into words.
 * @property {Phase} phase
 * @property {number | null} seat
 * @property {boolean} paused
 * @property {string[]} players
 * @property {Presence[]} presence
 * @property {string} pack
 * @property {Settings} settings
 * @property {string} refusal
 * @property {string} message
 * @property {{ outcome: Outcome, teamScore: string } | null} ending
 *
 * @typedef {object} OpenMatch
 * @property {string} name
 * @property {number} players
 * @property {string[]} [names]
 * @property {string} [pack]
 * @property {Settings} [settings]
 * @property {string} [game]
 * @property {number} [version]
 *
 * @typedef {object} Listing What the server last told the lobby.
 * @property {'asking' | 'down' | 'open' | 'keyed'} access
 * @property {string[]} packs
 * @property {string} defaultPack
 * @property {OpenMatch[]} matches
 *
 * @typedef {object} State
 * @property {Activity} activity
 * @property {Progress | null} progress Of a match or an offline game, once it has started.
 * @property {Listing} listing
 * @property {string[]} offlinePacks
 * @property {string} notice A problem that does not stop the page, or ''.
 *
 * @typedef {{ type: 'loaded', offlinePacks: string[] }
 *   | { type: 'broke', reason: string }
 *   | { type: 'chose' | 'navigated', activity: Activity }
 *   | { type: 'failedToStart' | 'warned', notice: string }
 *   | { type: 'noticeRead' }
 *   | { type: 'progressed', activity: Activity, progress: Progress }
 *   | { type: 'listed', listing: Listing }} Action
 */

/** @type {Activity} */
export const LOBBY = { kind: 'lobby' };

/** @type {State} */
export const INITIAL_STATE = {
  activity: { kind: 'loading' },
  progress: null,
  listing: { access: 'asking', packs: [], defaultPack: '', matches: [] },
  offlinePacks: [],
  notice: '',
};

export const BUSY_NOTICE = 'Leave this game first, to watch a replay.';

/** Whether a game is going on that the player would not want to lose. @param {State} state */
export function isUnderWay({ activity, progress }) {
  if (activity.kind !== 'match' && activity.kind !== 'offline') return false;
  return !progress || !['over', 'left', 'failed'].includes(progress.phase);
}

/** @param {State} state @param {Activity} activity @returns {State} */
function begin(state, activity) {
  if (activity.kind === 'replay' && isUnderWay(state)) return { ...state, notice: BUSY_NOTICE };
  return { ...state, activity, progress: null, notice: '' };
}

/** @param {unknown} first @param {unknown} second */
const areEqual = (first, second) => JSON.stringify(first) === JSON.stringify(second);

/** Returns `state` itself if nothing has changed. @param {State} state @param {Action} action */
export function update(state, action) {
  if (state.activity.kind === 'broken') return state;
  switch (action.type) {
    case 'loaded':
      return { ...state, offlinePacks: action.offlinePacks };
    case 'broke':
      return begin(state, { kind: 'broken', reason: action.reason });
    case 'chose':
    case 'navigated':
      return begin(state, action.activity);
    case 'failedToStart':
      return { ...begin(state, LOBBY), notice: action.notice };
    case 'warned':
      return { ...state, notice: action.notice };
    case 'noticeRead':
      return { ...state, notice: '' };
    case 'progressed':
      // A session that is being stopped has its last word after the next activity has begun.
      if (action.activity !== state.activity) return state;
      if (areEqual(state.progress, action.progress)) return state;
      return { ...state, progress: action.progress };
    case 'listed':
      if (areEqual(state.listing, action.listing)) return state;
      return { ...state, listing: action.listing };
  }
}
