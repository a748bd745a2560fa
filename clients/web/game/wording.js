// What the page says and offers in each state.
import {
  LOBBY, actualActivity, awaitedRematch, endingOf, hasGameToLose, isUnderWay,
} from './model.js';

/** @import { ReplayStatus } from 'volley-web' */
/** @import { Activity, Ending, Match, Offline, OpenMatch, Playback } from './model.js' */
/** @import { Progress, Settings, State } from './model.js' */

/**
 * @typedef {{ label: string, activity: Activity }
 *   | { label: string, command: 'resume' | 'reload' | 'restart' | 'stay' }} Offer
 *
 * @typedef {object} Dialog
 * @property {string} title
 * @property {string} [text]
 * @property {Offer[]} [offers] Enter, and a pad's Start, take the first once the game has ended.
 * @property {boolean} [showsKeys]
 * @property {boolean} [showsInvitation]
 */

/** @type {Offer} */
const TO_LOBBY = { label: 'Back to the lobby', activity: LOBBY };

/** @type {Record<string, string>} */
const ENDINGS = { victory: 'Victory', defeat: 'Defeat', abandoned: 'The match has ended' };

/** @param {string} text */
const sentence = (text) => text.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, '.');

/** @param {Progress} progress @param {number} seat */
const nameOf = ({ players }, seat) => players[seat] || `Player ${seat + 1}`;

/** @param {string | undefined} pack @param {Settings} settings */
function describeSetup(pack, { difficulty, lives } = {}) {
  const livesText = lives === 1 ? '1 life' : `${lives} lives`;
  return [pack, difficulty, lives && livesText].filter(Boolean).join(', ');
}

/** @param {OpenMatch} match */
export function describeOpenMatch({ name, players, seats, names = [], pack, settings }) {
  const details = [names.filter(Boolean).join(' and '), describeSetup(pack, settings ?? {})];
  const title = `${name} (${players} of ${seats})`;
  return { title, details: details.filter(Boolean).join(' · ') };
}

/** Empty for a replay that is whole. @param {string} name @param {ReplayStatus} status */
export function replayWarning(name, { damaged, cutShort, tickCount }) {
  if (!damaged && !cutShort) return '';
  const fault = damaged ? 'damaged' : 'cut short';
  return `${name}: this replay is ${fault} after tick ${tickCount}, and plays only that far.`;
}

// ---- Dialogs ----

/** @param {Match | Offline} activity @param {Progress} progress @returns {Dialog} */
function refusalDialog(activity, { refusal, message }) {
  const again = { label: 'Try again', activity: { ...activity } };
  const text = sentence(message);
  if (activity.kind === 'offline') return { title: 'The game stopped', text, offers: [TO_LOBBY] };

  if (refusal === 'match_full') {
    const watch = { label: 'Watch', activity: { ...activity, spectate: true } };
    const why = 'Both seats are taken. You can watch, or try again when one is free.';
    return { title: 'This match is full', text: why, offers: [watch, again, TO_LOBBY] };
  }
  if (refusal === 'name_taken') {
    const why = `There is already a match called “${activity.match}”. Choose another name, or ` +
      'join that match as it is.';
    /** @type {Match} */
    const join = { ...activity, intent: 'join', pack: undefined, settings: {} };
    const offers = [TO_LOBBY, { label: 'Join that match', activity: join }];
    return { title: 'That name is taken', text: why, offers };
  }
  if (refusal === 'no_match' && !activity.token) {
    const why = `“${activity.match}” has ended, or has not been created yet.`;
    const label = activity.spectate ? 'Wait for it' : 'Create it';
    const offers = [TO_LOBBY, { label, activity: { ...activity, intent: undefined } }];
    return { title: 'There is no such match', text: why, offers };
  }
  if (refusal === 'replaced') {
    const why = 'Your seat is now played from another tab or device.';
    const asOther = activity.token ? [] : [{ ...again, label: 'Join as another player' }];
    return { title: 'You are playing elsewhere', text: why, offers: [TO_LOBBY, ...asOther] };
  }
  if (refusal.startsWith('token_')) {
    const why = `${text} Ask whoever runs the server for a link of your own.`;
    return { title: 'This link does not let you in', text: why, offers: [TO_LOBBY] };
  }
  return { title: 'Cannot play this match', text, offers: [again, TO_LOBBY] };
}

/**
 * @param {Match | Offline} activity @param {Ending} ending @param {OpenMatch | undefined} awaited
 * @returns {Dialog}
 */
function endingDialog(activity, { outcome, teamScore, hasBegun, message }, awaited) {
  const title = hasBegun ? ENDINGS[outcome] : 'The match did not begin';
  const why = outcome === 'abandoned' && message ? [sentence(message)] : [];
  const lines = hasBegun ? [...why, `The team scored ${teamScore}.`] : why;
  /** @type {(more: string[], ...offers: Offer[]) => Dialog} */
  const dialog = (more, ...offers) =>
    ({ title, text: [...lines, ...more].join(' '), offers: [...offers, TO_LOBBY] });

  if (activity.kind === 'offline') {
    return dialog([], { label: 'Play again', activity: { ...activity } });
  }
  // The name is free again, so whoever asks first creates the same match anew.
  const next = { ...activity, intent: undefined, ending: undefined, corruptAt: undefined };
  if (!hasBegun) return dialog([], { label: 'Wait again', activity: next });
  if (activity.token) return dialog(['A rematch needs a new link.']);
  const news = awaited ? [`${awaited.names?.[0] || 'A player'} is waiting for a rematch.`] : [];
  const label = activity.spectate ? 'Watch the rematch' : 'Rematch';
  return dialog(news, { label, activity: next });
}

/** @param {Match | Offline} activity @param {Progress} progress @returns {Dialog} */
function waitingDialog(activity, { seat, pack, settings }) {
  const text = describeSetup(pack, settings);
  if (seat === null) return { title: 'Waiting for the players', text: 'You are watching.' };
  const showsInvitation = activity.kind === 'match' && !activity.token;
  return { title: 'Waiting for a partner', text, showsInvitation, showsKeys: true };
}

/** The server may have answered, with a reason to wait. @param {Progress} progress */
function connectingDialog({ refusal, message }) {
  if (refusal === 'no_match_yet') {
    return { title: 'Waiting for the players', text: 'Nobody has created this match yet.' };
  }
  return { title: 'Connecting', text: sentence(message || 'waiting for the server to answer') };
}

/** @param {State} state @returns {Dialog} */
function leavingDialog(state) {
  const { kind } = state.activity;
  const cost = kind === 'match' ? 'You will give up your seat.' : 'This game will be lost.';
  /** @type {Offer[]} */
  const offers = [{ label: 'Stay', command: 'stay' }, { label: 'Yes, leave', activity: LOBBY }];
  return { title: 'Leave for the lobby?', text: hasGameToLose(state) ? cost : '', offers };
}

/**
 * Nothing covers the field of a viewer who has paused to look at it.
 * @param {Playback} playback @returns {Dialog | null}
 */
function replayDialog({ speed, isMatchPaused, outcome }) {
  if (speed === 0) return null;
  if (outcome) {
    const title = ENDINGS[outcome] ?? 'The replay ends here';
    return { title, offers: [{ label: 'Watch again', command: 'restart' }, TO_LOBBY] };
  }
  return isMatchPaused ? { title: 'Paused', text: 'The players paused the match here.' } : null;
}

/** @param {Progress} progress @returns {Dialog} */
function pauseDialog({ seat }) {
  if (seat === null) return { title: 'Paused', text: 'The players have paused the match.' };
  return { title: 'Paused', offers: [{ label: 'Resume', command: 'resume' }], showsKeys: true };
}

/** What covers the field, if anything does. @param {State} state @returns {Dialog | null} */
export function dialogOf(state) {
  const { progress, playback } = state;
  const activity = actualActivity(state);
  if (activity.kind === 'loading') return { title: 'Loading' };
  if (activity.kind === 'broken') {
    const offers = [{ label: 'Reload', command: /** @type {const} */ ('reload') }];
    return { title: 'The game cannot run', text: sentence(activity.reason), offers };
  }
  if (activity.kind === 'lobby') return null;
  if (state.asksToLeave) return leavingDialog(state);
  if (activity.kind === 'replay') return playback && replayDialog(playback);
  const ending = endingOf(state);
  if (ending) return endingDialog(activity, ending, awaitedRematch(state));
  if (!progress) return null;
  if (progress.downloadPercent !== null && isUnderWay(state)) {
    return { title: 'Downloading the pack', text: `${progress.downloadPercent}%` };
  }

  switch (progress.phase) {
    case 'connecting':
      return connectingDialog(progress);
    case 'reconnecting':
      return { title: 'Reconnecting', text: progress.seat === null ? '' : 'Your seat is held.' };
    case 'waiting':
      return waitingDialog(activity, progress);
    case 'playing':
      return progress.paused ? pauseDialog(progress) : null;
    case 'failed':
      return refusalDialog(activity, progress);
    case 'over':
    case 'left':
      return null;
  }
}

// ---- The line below the field ----

/** @param {Progress} progress @param {number} seat */
function describePartner(progress, seat) {
  if (progress.presence.length === 1) return 'Playing alone';
  const partner = 1 - seat;
  const name = nameOf(progress, partner);
  return {
    playing: `Playing with ${name}`,
    away: `${name} is away; their seat is held`,
    empty: 'Playing alone; the other seat is open',
  }[progress.presence[partner]];
}

/** @param {number} speed */
function describeSpeed(speed) {
  if (speed === 0) return 'Paused';
  return speed < 1 ? `Speed 1/${1 / speed}` : `Speed ×${speed}`;
}

/** @param {State} state */
export function summaryOf({ activity, progress, playback }) {
  if (activity.kind === 'replay') {
    return `${describeSpeed(playback?.speed ?? 1)} · Replay: ${activity.name}`;
  }
  if (activity.kind === 'offline') {
    return `Offline, beside a bot · ${describeSetup(activity.pack, activity.settings)}`;
  }
  if (activity.kind !== 'match') return '';
  if (progress?.phase !== 'playing') return activity.match;

  const seated = [0, 1].filter((seat) => progress.presence[seat] !== 'empty');
  const company = progress.seat === null
    ? `Watching ${seated.map((seat) => nameOf(progress, seat)).join(' and ')}`
    : describePartner(progress, progress.seat);
  return `${company} · ${describeSetup(progress.pack, progress.settings)}`;
}
