// All that the page knows, and each way in which that can change. Nothing here touches the page.
//
// The state says what the author wants to see: a script, at a tick, under some settings. The worker
// is asked for that, one request at a time, until its picture is current. What is on the screen is
// drawn from the state alone, so nothing there can be left over from an earlier script.
import { home } from './geometry.js';
import { followDefaults, heldFromStart, settingsOf } from './inputs.js';

/** @import { Draft, Work } from './drafts.js' */
/** @import { Point } from './geometry.js' */
/** @import { Settings } from './inputs.js' */
/** @import { Pilot } from './players.js' */
/** @import { Verdict } from './tape.js' */
/** @import { Picture, Request } from './worker.js' */

/**
 * @typedef {object} State
 * @property {string} text What the editor holds.
 * @property {string} source The text as it was when the typing last paused.
 * @property {Verdict} [verdict] What the compiler said of the last source that it saw.
 * @property {string} [running] The last source that loaded, since this script was opened.
 * @property {'playing' | 'paused' | 'rewinding'} transport
 * @property {number} tick The one that is wanted.
 * @property {number} [cutAt] From this tick on, the ships' record is to be made anew.
 * @property {Settings} settings
 * @property {Pilot[]} pilots
 * @property {Point} pointer
 * @property {boolean} circles
 * @property {number} scale Device pixels for each unit of the field.
 * @property {Request} [pending] What the worker has been asked, and has not yet answered.
 * @property {Picture} [picture] What is on the screen.
 * @property {boolean} outdated The picture must be asked for again.
 * @property {number} [reached] How far the worker has got, when one request was not enough.
 * @property {string} [failure] Why there is no worker.
 * @property {Draft[]} drafts
 * @property {boolean} unsaved The browser would not store the last edit as a draft.
 * @property {boolean} copied The link has just been copied.
 */

export const TICKS_MAX = 60 * 60 * 60;
const REWIND_SPEED = 2;
// The clock gets no further ahead of the picture than this, so a heavy script plays slowly.
export const LEAD_TICKS = 8;

/** @type {(keyof State)[]} */
const PICTURE_DEPENDS_ON = ['running', 'tick', 'cutAt', 'settings', 'circles', 'scale'];

/** @param {string} text @returns {State} */
export const initialState = (text) => ({
  text,
  source: text,
  transport: 'playing',
  tick: 0,
  settings: new Map(),
  pilots: ['bot'],
  pointer: home(0, 1),
  circles: false,
  scale: 1,
  outdated: true,
  drafts: [],
  unsaved: false,
  copied: false,
});

// ---- Changes ----
//
// Each takes the state, and gives the fields that change.

/** @typedef {Partial<State>} Change */

/** @param {State} state @param {Change} change @returns {State} */
export function apply(state, change) {
  const next = { ...state, ...change };
  if (PICTURE_DEPENDS_ON.some((key) => next[key] !== state[key])) next.outdated = true;
  return next;
}

/** @param {State} state @returns {Change} */
const cutHere = (state) => ({ cutAt: Math.min(state.cutAt ?? Infinity, state.tick) });

/** @param {State} state @returns {Change} */
export const restart = (state) =>
  ({ tick: 0, cutAt: 0, settings: heldFromStart(state.settings, state.tick) });

/** The typing has paused. A new source is also worth a new worker. @param {State} state */
export const settle = (state) =>
  (state.text === state.source ? {} : { source: state.text, failure: undefined });

/** Another script takes the place of this one. @param {Work} work @returns {Change} */
export const open = ({ text, values }) => ({
  text, source: text, verdict: undefined, running: undefined, failure: undefined,
  transport: 'playing', tick: 0, cutAt: 0, settings: settingsOf(values), unsaved: false,
});

/** @param {State} state @param {number} tick @returns {Change} */
export function seek(state, tick) {
  const last = state.running === undefined ? 0 : TICKS_MAX;
  return { transport: 'paused', tick: Math.min(Math.max(tick, 0), last) };
}

/** Stops on what the author sees, which may be a little behind the clock. @param {State} state */
export function pause(state) {
  const shown = state.picture?.tick ?? state.tick;
  const lags = state.transport !== 'paused' && Math.abs(shown - state.tick) <= LEAD_TICKS;
  return seek(state, lags ? shown : state.tick);
}

/** @param {State} state @param {number} ticks */
export const step = (state, ticks) => seek(state, (pause(state).tick ?? 0) + ticks);

/** @param {State} state @returns {Change} */
export function togglePlay(state) {
  if (state.transport !== 'paused') return pause(state);
  return { transport: 'playing', ...(state.tick === TICKS_MAX ? restart(state) : {}) };
}

/** @param {State} state @returns {Change} */
export const toggleRewind = (state) =>
  (state.transport === 'rewinding' ? pause(state) : { transport: 'rewinding' });

/** @param {State} state @param {number} ticks Of the wall clock. @returns {Change} */
export function elapse(state, ticks) {
  const { transport, tick, picture } = state;
  if (transport === 'paused' || state.running === undefined || !picture) return {};
  if (state.reached !== undefined) return {};
  if (transport === 'rewinding') {
    const earliest = Math.min(tick, picture.tick - LEAD_TICKS);
    const earlier = Math.max(tick - REWIND_SPEED * ticks, earliest);
    return earlier > 0 ? { tick: earlier } : seek(state, 0);
  }
  const later = Math.min(tick + ticks, Math.max(tick, picture.tick + LEAD_TICKS));
  return later < TICKS_MAX ? { tick: later } : seek(state, TICKS_MAX);
}

/**
 * A slider acts from now on if the script would notice. Otherwise it acts from the start, and the
 * same tick is shown as it would then have been. After a run-time error it always acts from the
 * start, since a task that has failed notices nothing.
 * @param {State} state @param {string} name @param {number} value @returns {Change}
 */
export function setInput(state, name, value) {
  const input = state.picture?.inputs.find((each) => each.name === name);
  if (!input || !Number.isFinite(value)) return {};
  const isNoticed = state.transport === 'playing' && input.polled && !state.picture?.faults.length;
  const tick = isNoticed ? state.tick : 0;
  const { changes = [], least = value, most = value } = state.settings.get(name) ?? {};
  const setting = {
    changes: [...changes.filter((change) => change.tick < tick), { tick, value }],
    least: Math.min(least, value),
    most: Math.max(most, value),
    fallback: input.fallback,
    source: state.running,
  };
  return { settings: new Map(state.settings).set(name, setting) };
}

/** @param {State} state @param {Pilot[]} pilots @returns {Change} */
export const setPilots = (state, pilots) => ({ pilots, ...cutHere(state) });

/** @param {State} state @param {Point} pointer @returns {Change} */
export function point(state, pointer) {
  const steers = state.transport === 'playing' && state.pilots.includes('mouse');
  return { pointer, ...(steers ? cutHere(state) : {}) };
}

// ---- The worker ----

/** @param {State} state @returns {Request | undefined} */
export function nextRequest(state) {
  if (state.pending || state.failure) return undefined;
  if (state.verdict?.source !== state.source) return { type: 'load', source: state.source };
  if (!state.outdated) return undefined;
  const { running: source, tick, cutAt, settings, pilots, pointer, circles, scale } = state;
  const moving = state.transport !== 'paused';
  return { type: 'show', source, tick, cutAt, settings, pilots, pointer, circles, scale, moving };
}

/** @param {State} state @param {Request} request @returns {State} */
export function sent(state, request) {
  if (request.type === 'load') return { ...state, pending: request };
  return { ...state, pending: request, outdated: false, cutAt: undefined };
}

/** A new script starts again, unless it is paused. @param {State} state @param {Verdict} verdict */
export function loaded(state, verdict) {
  if (verdict.source !== state.source) return { pending: undefined };
  const answered = { pending: undefined, verdict };
  if (verdict.errors.length > 0 || verdict.source === state.running) return answered;
  const running = verdict.source;
  return { ...answered, running, ...(state.transport === 'playing' ? restart(state) : {}) };
}

/** @param {number} reached @returns {Change} */
export const progressed = (reached) => ({ pending: undefined, reached, outdated: true });

/** @param {State} state @param {Picture} picture @returns {Change} */
export function shown(state, picture) {
  const answered = { pending: undefined, reached: undefined };
  // The picture was on its way when another script was opened.
  if (picture.source !== state.running) return { ...answered, outdated: true };
  const settings = followDefaults(state.settings, picture.inputs, state.running);
  // The picture was made under a setting that no longer holds.
  if (settings.size < state.settings.size) return { ...answered, settings };
  // The picture was on its way when the author paused.
  const overtaken = state.pending?.type === 'show' && state.pending.moving &&
    state.transport === 'paused' && picture.tick !== state.tick;
  return overtaken ? { ...answered, outdated: true } : { ...answered, settings, picture };
}

/** @param {string} failure @returns {Change} */
export const failed = (failure) =>
  ({ failure, pending: undefined, verdict: undefined, running: undefined, reached: undefined });

// ---- What follows from the state ----

/** The errors and warnings of `state.source`, once they are known. @param {State} state */
export function problems({ source, verdict, picture }) {
  if (verdict?.source !== source) return { errors: [], warnings: [] };
  const faults = (picture?.source === source ? picture.faults : [])
    .map((fault) => ({ ...fault, text: `tick ${fault.tick}: ${fault.text}` }));
  return { errors: [...verdict.errors, ...faults], warnings: verdict.warnings };
}

/** Why the field does not show the script in the editor, or ''. @param {State} state */
export function fieldNote({ failure, picture, verdict, running }) {
  if (failure) return '';
  if (!picture) return 'Loading…';
  if (!verdict?.errors.length) return '';
  return running === undefined
    ? 'Nothing runs until the error is fixed.'
    : 'This is the script as it was before the error.';
}

/** Whether the screen has yet to catch up with the author. @param {State} state */
export const isBusy = (state) =>
  !state.failure && (state.text !== state.source || state.outdated || Boolean(state.pending));
