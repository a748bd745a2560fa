// The page of the `lua` game. It joins the match that its address names, and shows what that draws.
import { loadGame } from 'volley-web';

import { matchOfToken, serverAddresses } from '../address.js';
import { watchControls } from './controls.js';
import { View } from './view.js';

/** @import { Status } from 'volley-web' */

const DEFAULT_MATCH = 'play';
const ENDINGS = { running: '', victory: 'Victory', defeat: 'Defeat', abandoned: 'The match ended' };

const element = (/** @type {string} */ id) =>
  /** @type {HTMLElement} */ (document.getElementById(id));

/** What follows # in the address says what to join, and how a new match is to be. */
function readOptions() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const [match, token, player, pack, settings] = ['match', 'token', 'player', 'pack', 'settings']
    .map((name) => fields.get(name) ?? undefined);
  const seats = Number(fields.get('seats')) || undefined;
  return {
    server: serverAddresses(),
    match: match ?? (matchOfToken(token) || DEFAULT_MATCH),
    seat: /** @type {'spectator' | 'any'} */ (fields.has('spectate') ? 'spectator' : 'any'),
    settings: settings && JSON.parse(settings),
    token, player, pack, seats,
  };
}

/** @param {Status} status @returns {string[]} A title and a text, or nothing while it plays. */
function dialogOf({ phase, paused, result, spectating, downloadedBytes, downloadBytes }) {
  if (['connecting', 'waiting'].includes(phase) && downloadedBytes < downloadBytes) {
    return ['Downloading', `${Math.floor(100 * downloadedBytes / downloadBytes)}% of the game`];
  }
  switch (phase) {
    case 'connecting': return ['Connecting', ''];
    case 'waiting': return spectating ? ['Waiting for the players', '']
      : ['Waiting for a partner', 'Open this address in another tab, or send it to a friend.'];
    case 'reconnecting': return ['Reconnecting', spectating ? '' : 'Your seat is held.'];
    case 'playing': return paused ? ['Paused', 'Press P to go on.'] : [];
    case 'over': return [ENDINGS[result.outcome], `Score ${result.teamScore}`];
    default: return ['No match', ''];
  }
}

const hasEnded = (/** @type {Status} */ { phase }) => ['over', 'left', 'failed'].includes(phase);

/** Writing the same text again would undo a selection. @param {Record<string, string>} texts */
function showTexts(texts) {
  for (const [id, text] of Object.entries(texts)) {
    if (element(id).textContent !== text) element(id).textContent = text;
  }
}

/** @param {Status} status @param {string} problem */
function showStatus(status, problem) {
  const [title = '', text = ''] = dialogOf(status);
  showTexts({ title, text, problem });
  element('dialog').hidden = !title;
  element('again').hidden = !hasEnded(status);
  element('problem').hidden = !problem;
  if (status.pack && document.title !== status.pack) document.title = status.pack;
}

const canvas = /** @type {HTMLCanvasElement} */ (element('screen'));
const options = readOptions();
// A match that began before an upgrade has a version of its own, which the server then gives.
const wasm = `../volley-web/lua.wasm?${new URLSearchParams({ match: options.match })}`;
const [game, view] = await Promise.all([
  loadGame(new URL(wasm, import.meta.url)),
  View.open(canvas, (command) => {
    if (session.status.phase === 'playing' && !session.status.spectating) session.command(command);
  }),
]);

const session = game.connect({
  ...options,
  input: (input) => view.takeInput().forEach((byte, index) => input.setUint8(index, byte)),
  onUpdate(status) {
    view.noteUpdate(status);
    // A key that is pressed while nothing moves must not act when the game goes on.
    if (dialogOf(status).length > 0) view.takeInput();
  },
});

const readPad = watchControls(canvas, {
  hold: (...held) => view.hold(...held),
  point: (x, y) => view.point(x, y),
  press(key) {
    if (key === 'pause') session.pause(!session.status.paused);
    else if (hasEnded(session.status)) location.reload();
  },
});
element('again').addEventListener('click', () => location.reload());
addEventListener('hashchange', () => location.reload());
Object.assign(window, { volley: { game, session } }); // For the browser's console.

let lastMs = performance.now();
requestAnimationFrame(function frame() {
  requestAnimationFrame(frame);
  readPad();
  session.update();
  const { status, state } = session;
  const nowMs = performance.now();
  const fraction = dialogOf(status).length > 0 ? 1 : session.fraction();
  const problem =
    state ? view.show(game.sandbox(state), status.seat, fraction, (nowMs - lastMs) / 1000) : '';
  lastMs = nowMs;
  showStatus(status, status.message || status.commandError || problem);
});
