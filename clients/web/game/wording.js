// What the page says and offers in each state.
import { LOBBY } from './model.js';

/** @import { ReplayStatus } from 'volley-web' */
/** @import { Activity, Match, Offline, OpenMatch, Progress, Settings, State } from './model.js' */

/**
 * @typedef {{ label: string, activity: Activity }
 *   | { label: string, command: 'resume' | 'reload' }} Offer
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
export function describeOpenMatch({ name, players, names = [], pack, settings }) {
  const details = [names.filter(Boolean).join(' and '), describeSetup(pack, settings ?? {})];
  return { title: `${name} (${players} of 2)`, details: details.filter(Boolean).join(' · ') };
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

  const watch = { label: 'Watch', activity: { ...activity, spectate: true } };
  if (refusal === 'match_full') {
    const why = 'Both seats are taken. You can watch, or try again when one is free.';
    return { title: 'This match is full', text: why, offers: [watch, again, TO_LOBBY] };
  }
  if (refusal === 'replaced') {
    const why = 'Your seat is now played from another tab or device.';
    return { title: 'You are playing elsewhere', text: why, offers: [TO_LOBBY] };
  }
  if (refusal.startsWith('token_')) {
    const why = `${text} Ask whoever runs the server for a link of your own.`;
    return { title: 'This link does not let you in', text: why, offers: [TO_LOBBY] };
  }
  return { title: 'Cannot play this match', text, offers: [again, TO_LOBBY] };
}

/** @param {Match | Offline} activity @param {Progress} progress @returns {Dialog} */
function endingDialog(activity, { ending, pack, settings }) {
  const title = ENDINGS[ending?.outcome ?? 'abandoned'];
  const text = `The team scored ${ending?.teamScore ?? 0}.`;
  if (activity.kind === 'offline') {
    return { title, text, offers: [{ label: 'Play again', activity: { ...activity } }, TO_LOBBY] };
  }
  if (activity.token) {
    return { title, text: `${text} A rematch needs a new link.`, offers: [TO_LOBBY] };
  }

  // The name is free again, so whoever asks first creates the same match anew.
  const label = activity.spectate ? 'Watch the rematch' : 'Rematch';
  const rematch = { ...activity, pack, settings, corruptAt: undefined };
  return { title, text, offers: [{ label, activity: rematch }, TO_LOBBY] };
}

/** @param {Match | Offline} activity @param {Progress} progress @returns {Dialog} */
function waitingDialog(activity, { seat, pack, settings }) {
  const text = describeSetup(pack, settings);
  if (seat === null) return { title: 'Waiting for the players', text: 'You are watching.' };
  const showsInvitation = activity.kind === 'match' && !activity.token;
  return { title: 'Waiting for a partner', text, showsInvitation, showsKeys: true };
}

/** @param {Progress} progress @returns {Dialog} */
function pauseDialog({ seat }) {
  if (seat === null) return { title: 'Paused', text: 'The players have paused the match.' };
  return { title: 'Paused', offers: [{ label: 'Resume', command: 'resume' }], showsKeys: true };
}

/** What covers the field, if anything does. @param {State} state @returns {Dialog | null} */
export function dialogOf({ activity, progress }) {
  if (activity.kind === 'loading') return { title: 'Loading' };
  if (activity.kind === 'broken') {
    const offers = [{ label: 'Reload', command: /** @type {const} */ ('reload') }];
    return { title: 'The game cannot run', text: sentence(activity.reason), offers };
  }
  if (activity.kind === 'lobby' || activity.kind === 'replay' || !progress) return null;

  switch (progress.phase) {
    case 'connecting':
      return { title: 'Connecting', text: 'Waiting for the server to answer.' };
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
      return endingDialog(activity, progress);
  }
}

// ---- The line below the field ----

/** @param {Progress} progress @param {number} seat */
function describePartner(progress, seat) {
  const partner = 1 - seat;
  const name = nameOf(progress, partner);
  return {
    playing: `Playing with ${name}`,
    away: `${name} is away; their seat is held`,
    empty: 'Playing alone; the other seat is open',
  }[progress.presence[partner]];
}

/** @param {State} state */
export function summaryOf({ activity, progress }) {
  if (activity.kind === 'replay') return `Replay: ${activity.name}`;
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
