// The game page. Its state is in model.js; this file keeps everything else in step with that.
import { loadGame } from 'volley-web';

import { serverAddresses } from './address.js';
import { watchKeys } from './buttons.js';
import { enter, readEntry, writeEntry } from './history.js';
import { watchListing } from './lobby.js';
import {
  BUSY_NOTICE, INITIAL_STATE, LOBBY, actualActivity, areEqual, hasGameToLose, isUnderWay,
  needsListing, update,
} from './model.js';
import { bindPage, element, render } from './page.js';
import { Shooter } from './shooter.js';
import { watchDrags, watchScreenButtons } from './touch.js';
import { dialogOf } from './wording.js';

/** @import { Game } from 'volley-web' */
/** @import { Action, State } from './model.js' */
/** @import { Offer } from './wording.js' */

const REPLAY_MEGABYTES_MAX = 256;
const NOTICE_MS = 10_000;

let state = INITIAL_STATE;
/**
 * What is there once the page has loaded.
 * @type {{ game: Game, servers: URL[], shooter: Shooter }}
 */
let loaded;
let stopListing = () => {};
let noticeTimer = 0;

/** Actions that are sent while one is being handled wait their turn. @type {Action[]} */
const pending = [];

/** @param {unknown} error */
const reasonOf = (error) => (error instanceof Error ? error.message : String(error));

// ---- Following the state ----

/** @param {Action} action */
function dispatch(action) {
  if (pending.push(action) > 1) return;
  for (; pending.length > 0; pending.shift()) {
    try {
      apply(pending[0]);
    } catch (error) {
      reportError(error);
      pending.push({ type: 'broke', reason: reasonOf(error) });
    }
  }
}

/** @param {Action} action */
function apply(action) {
  const before = state;
  state = update(before, action);
  if (state === before) return;
  render(state, before, handlers);
  if (state.notice !== before.notice) timeNotice();
  if (state.activity !== before.activity) switchActivity(action);
  else if (state.progress !== before.progress) followProgress(before);
  if (state.activity !== before.activity || needsListing(state) !== needsListing(before)) {
    switchListing();
  }
}

/** @param {State} before */
function followProgress(before) {
  const actual = actualActivity(state);
  if (!areEqual(actual, actualActivity(before))) writeEntry(actual);
}

function switchListing() {
  stopListing();
  if (!needsListing(state)) return;
  stopListing =
    watchListing(loaded.servers, loaded.game, (listing) => dispatch({ type: 'listed', listing }));
}

/** @param {Action} cause */
function switchActivity(cause) {
  const { activity } = state;

  // The browser's Back is easily pressed by mistake, so only a choice on the page gives up a seat.
  loaded?.shooter.stop(cause.type === 'chose');
  if (activity.kind === 'broken') return;

  if (cause.type === 'chose') enter(activity);
  try {
    loaded.shooter.start(activity);
  } catch (error) {
    const subject = activity.kind === 'replay' ? activity.name : 'Cannot start';
    dispatch({ type: 'failedToStart', notice: `${subject}: ${reasonOf(error)}` });
  }
}

/** A notice over a game that is under way must not stay in the player's sight. */
function timeNotice() {
  clearTimeout(noticeTimer);
  if (!state.notice || !isUnderWay(state)) return;
  noticeTimer = setTimeout(() => dispatch({ type: 'noticeRead' }), NOTICE_MS);
}

// ---- What the player does ----

/** @param {Offer} offer */
function accept(offer) {
  if ('activity' in offer) dispatch({ type: 'chose', activity: offer.activity });
  else if (offer.command === 'resume') loaded.shooter.pause(false);
  else if (offer.command === 'restart') loaded.shooter.restartReplay();
  else if (offer.command === 'stay') dispatch({ type: 'stayed' });
  else location.reload();
}

function leave() {
  dispatch(hasGameToLose(state) ? { type: 'askedToLeave' } : { type: 'chose', activity: LOBBY });
}

const escape = () => dispatch({ type: state.asksToLeave ? 'stayed' : 'askedToLeave' });

function acceptFirstOffer() {
  const [offer] = dialogOf(state)?.offers ?? [];
  if (offer) accept(offer);
}

/** @param {File} file */
async function openFile(file) {
  const { name } = file;
  const warn = (/** @type {string} */ notice) => dispatch({ type: 'warned', notice });
  if (state.activity.kind === 'loading') return;
  if (isUnderWay(state)) return warn(BUSY_NOTICE);
  if (file.size > REPLAY_MEGABYTES_MAX * 2 ** 20) {
    return warn(`${name}: the page plays replays of up to ${REPLAY_MEGABYTES_MAX} MB`);
  }
  const buffer = await file.arrayBuffer().catch(() => null);
  if (!buffer) return warn(`${name}: this cannot be read as a file`);
  dispatch({ type: 'chose', activity: { kind: 'replay', name, bytes: new Uint8Array(buffer) } });
}

const handlers = { dispatch, accept, leave, escape, openFile };

function followAddress() {
  try {
    dispatch({ type: 'navigated', activity: readEntry() });
  } catch (error) {
    dispatch({ type: 'failedToStart', notice: reasonOf(error) });
  }
}

/** @param {Shooter} shooter */
function watchPlayer(shooter) {
  const hold = shooter.hold.bind(shooter);
  watchKeys(hold, () => state.activity.kind !== 'lobby');
  watchScreenButtons(hold);
  watchDrags(element('screen'), shooter.drag.bind(shooter));
  element('screen').addEventListener('pointerdown', () => dispatch({ type: 'stayed' }));
  addEventListener('popstate', followAddress);
  document.addEventListener('visibilitychange', () => {
    if (!document.hidden) return;
    shooter.letGo();
    if (state.activity.kind === 'offline') shooter.pause(true);
  });
}

// ---- Starting ----

/** @param {Shooter} shooter */
function runFrames(shooter) {
  let lastMs = performance.now();
  requestAnimationFrame(function frame() {
    const nowMs = performance.now();
    try {
      shooter.frame((nowMs - lastMs) / 1000);
    } catch (error) {
      dispatch({ type: 'broke', reason: reasonOf(error) });
      throw error;
    }
    lastMs = nowMs;
    requestAnimationFrame(frame);
  });
}

async function load() {
  const servers = serverAddresses();
  const game = await loadGame(new URL('game.wasm', import.meta.url));
  const shooter = new Shooter(game, element('screen'), servers, dispatch, acceptFirstOffer);
  loaded = { game, servers, shooter };
  Object.assign(window, { volley: { status: (tick = 0) => shooter.figures(tick) } });
  watchPlayer(shooter);
  runFrames(shooter);
  dispatch({ type: 'loaded', offlinePacks: game.packs });
  followAddress();
}

bindPage(handlers);
load().catch((error) => dispatch({ type: 'broke', reason: reasonOf(error) }));
