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
 * @property {'create' | 'join'} [intent] Without one, whichever is possible.
 * @property {boolean} [spectate]
 * @property {string} [token]
 * @property {string} [player] In place of the name that the lobby remembers.
 * @property {string} [pack] With `settings`, for a match that this player turns out to create.
 * @property {Settings} settings
 * @property {number} [corruptAt] The tick at which to force a desync.
 * @property {Ending} [ending] The match has been played, so the page only shows how it ended.
 *
 * @typedef {object} Ending
 * @property {string} instance
 * @property {Outcome} outcome
 * @property {string} teamScore
 * @property {boolean} hasBegun
 * @property {string} message
 *
 * @typedef {{ hasThrust: boolean, hasBombs: boolean }} Ships What the pack's ships can do.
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
 * @property {string} pack '' until the server has let this client in.
 * @property {Settings} settings
 * @property {Ships | null} ships
 * @property {string} refusal
 * @property {string} message
 * @property {Ending | null} ending
 * @property {number | null} downloadPercent Of the pack, while that is on its way.
 *
 * @typedef {object} Playback
 * @property {number} speed 0 while the viewer has paused the replay.
 * @property {boolean} isMatchPaused The players had paused the match at this tick.
 * @property {Outcome | null} outcome Once the replay is at its end.
 *
 * @typedef {{ left: number, right: number, bottom: number }} Margins In CSS pixels.
 *
 * @typedef {object} OpenMatch
 * @property {string} name
 * @property {string} instance
 * @property {number} players
 * @property {number} seats
 * @property {boolean} holdsSeat One of its seats waits for this browser to come back.
 * @property {string[]} [names]
 * @property {string} [pack]
 * @property {Settings} [settings]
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
 * @property {Playback | null} playback Of a replay.
 * @property {Margins} margins What lies round the field on the screen, the scores included.
 * @property {boolean} asksToLeave The page is asking whether the player meant to leave.
 * @property {boolean} hasCopiedLink
 * @property {Listing} listing
 * @property {string[]} offlinePacks
 * @property {string} notice A problem that does not stop the page, or ''.
 *
 * @typedef {{ type: 'loaded', offlinePacks: string[] }
 *   | { type: 'broke', reason: string }
 *   | { type: 'chose' | 'navigated', activity: Activity }
 *   | { type: 'failedToStart' | 'warned', notice: string }
 *   | { type: 'noticeRead' | 'askedToLeave' | 'stayed' | 'copiedLink' }
 *   | { type: 'replayed', playback: Playback }
 *   | { type: 'laidOut', margins: Margins }
 *   | { type: 'progressed', activity: Activity, progress: Progress }
 *   | { type: 'listed', listing: Listing }} Action
 */

/** @type {Activity} */
export const LOBBY = { kind: 'lobby' };

/** What each activity starts with. */
const FRESH = {
  progress: null,
  playback: null,
  margins: { left: 0, right: 0, bottom: 0 },
  asksToLeave: false,
  hasCopiedLink: false,
  notice: '',
};

/** @type {State} */
export const INITIAL_STATE = {
  ...FRESH,
  activity: { kind: 'loading' },
  listing: { access: 'asking', packs: [], defaultPack: '', matches: [] },
  offlinePacks: [],
};

export const BUSY_NOTICE = 'Leave this game first, to watch a replay.';
export const OTHER_SETUP_NOTICE =
  'A match of this name was there already, so it keeps its own pack and settings.';

/** @param {unknown} first @param {unknown} second */
export const areEqual = (first, second) => JSON.stringify(first) === JSON.stringify(second);

// ---- What follows from the state ----

/** @param {State} state */
export function endingOf({ activity, progress }) {
  return progress?.ending ?? (activity.kind === 'match' ? activity.ending : null) ?? null;
}

/** Whether a match or an offline game has yet to end. @param {State} state */
export function isUnderWay(state) {
  const { activity, progress } = state;
  if (activity.kind !== 'match' && activity.kind !== 'offline') return false;
  return !endingOf(state) && progress?.phase !== 'left' && progress?.phase !== 'failed';
}

/** A connection that comes and goes does not interrupt this. @param {Progress | null} progress */
const isInPlay = (progress) => progress?.phase === 'playing' || progress?.phase === 'reconnecting';

/** Whether leaving would give up a seat in a game that has begun. @param {State} state */
export function hasGameToLose({ progress }) {
  return isInPlay(progress) && progress?.seat !== null;
}

/**
 * The activity as it has turned out, which is what the address and the partner's link name. Once
 * this client is in a match, they lead to that match as it is, and never create another.
 * @param {State} state @returns {Activity}
 */
export function actualActivity({ activity, progress }) {
  if (activity.kind !== 'match' || !progress?.pack) return activity;
  const { pack, settings } = progress;
  const ending = progress.ending ?? undefined;
  if (activity.token) return { ...activity, ending };
  return { ...activity, intent: 'join', pack, settings, ending };
}

/** The lobby shows the open matches, and an end screen looks for a rematch. @param {State} state */
export function needsListing(state) {
  const { activity } = state;
  if (activity.kind === 'match') return !activity.token && endingOf(state) !== null;
  return activity.kind === 'lobby';
}

/** The next match of this one's name, if a player waits in it. @param {State} state */
export function awaitedRematch(state) {
  const { activity, listing } = state;
  if (activity.kind !== 'match') return undefined;
  return listing.matches.find(({ name, instance, players, seats }) => name === activity.match &&
    instance !== endingOf(state)?.instance && players > 0 && players < seats);
}

// ---- Changes ----

/** @param {State} state @param {Activity} activity @returns {State} */
function begin(state, activity) {
  if (activity.kind === 'replay' && isUnderWay(state)) return { ...state, notice: BUSY_NOTICE };
  return { ...state, ...FRESH, activity, listing: { ...state.listing, matches: [] } };
}

/** @param {Activity} activity @param {Progress} progress */
function hasOtherSetup(activity, { pack, settings }) {
  if (activity.kind !== 'match' || activity.token) return false;
  const asksForSetup = activity.pack || Object.keys(activity.settings).length > 0;
  const isAsAsked = (activity.pack ?? pack) === pack &&
    (activity.settings.difficulty ?? 'normal') === (settings.difficulty ?? 'normal') &&
    activity.settings.lives === settings.lives;
  return Boolean(asksForSetup) && !isAsAsked;
}

/** @param {State} state @param {Progress} progress @returns {State} */
function advance(state, progress) {
  const isLetIn = progress.pack !== '' && !state.progress?.pack;
  const isSurprise = isLetIn && hasOtherSetup(state.activity, progress);
  const isSameStage =
    progress.phase === state.progress?.phase || (isInPlay(progress) && isInPlay(state.progress));
  return {
    ...state,
    progress,
    notice: isSurprise ? OTHER_SETUP_NOTICE : state.notice,
    asksToLeave: state.asksToLeave && isSameStage,
  };
}

/**
 * @template {keyof State} Key
 * @param {State} state @param {Key} key @param {State[Key]} value @returns {State}
 */
const withField = (state, key, value) =>
  (areEqual(state[key], value) ? state : { ...state, [key]: value });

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
      return withField(state, 'notice', action.notice);
    case 'noticeRead':
      return withField(state, 'notice', '');
    case 'askedToLeave':
      return withField(state, 'asksToLeave', !['lobby', 'loading'].includes(state.activity.kind));
    case 'stayed':
      return withField(state, 'asksToLeave', false);
    case 'copiedLink':
      return withField(state, 'hasCopiedLink', true);
    case 'progressed':
      // A session that is being stopped has its last word after the next activity has begun.
      if (action.activity !== state.activity) return state;
      return areEqual(state.progress, action.progress) ? state : advance(state, action.progress);
    case 'replayed':
      return withField(state, 'playback', action.playback);
    case 'laidOut':
      return withField(state, 'margins', action.margins);
    case 'listed':
      return withField(state, 'listing', action.listing);
  }
}
