// The browser client. What follows # in the address says what to play, so a reload comes back.
import { watchButtons } from './buttons.js';
import { Core } from './core.js';
import { Line } from './connection.js';
import { button, listMatches } from './lobby.js';
import { openScreen } from './screen.js';
import { openSpeaker } from './speaker.js';

const TICKET_BYTES = 16;
const UPDATE_MS = 4;
const REPLAY_BYTES_MAX = 256 << 20;

/** @param {string} id @returns {any} */
const element = (id) => document.getElementById(id);

const query = new URLSearchParams(location.search);
const server = new URL(query.get('server')?.replace(/\/?$/, '/') ?? '.', location.href);
/** @type {Line} */
const line = new Line(() => core, server);
const core = await Core.load(line.host);
const { c } = core;

/** @param {'lobby' | 'match' | 'offline' | 'replay'} mode @param {string} [problem] */
function show(mode, problem = '') {
  if (problem) mode = 'lobby';
  element('problem').textContent = problem;
  element('lobby').hidden = mode !== 'lobby';
  element('bar').hidden = mode === 'lobby';
  element('invite').hidden = mode !== 'match';
  element('replay-keys').hidden = mode !== 'replay';
}

/** It lasts as long as the tab, so that a reload takes the same seat. @param {string} match */
function ticketFor(match) {
  const key = `volley ticket ${server} ${match}`;
  const fresh = crypto.getRandomValues(new Uint8Array(TICKET_BYTES));
  const ticket = sessionStorage.getItem(key) ?? fresh;
  sessionStorage.setItem(key, String(ticket));
  return Uint8Array.from(String(ticket).split(','), Number);
}

function follow() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const match = asked.get('match') ?? query.get('match');
  const pack = packs.indexOf(asked.get('offline') ?? '');
  if (match) {
    const rest = [asked.has('spectate'), Number(asked.get('corrupt-at'))];
    const given = [match, asked.get('token') ?? '', ticketFor(match)];
    show('match', core.text(core.lend(given, (...at) => c.game_join(...at, ...rest))));
    element('link').value = new URL(`#${new URLSearchParams({ match })}`, location.href);
  } else if (pack >= 0) {
    show('offline', core.text(c.game_play_offline(pack, Date.now())));
  } else {
    c.game_stop();
    show('lobby');
  }
}

/** @param {Record<string, string>} choice */
function go(choice) {
  query.delete('match');
  const search = String(query) && `?${query}`;
  history.pushState(null, '', `${location.pathname}${search}#${new URLSearchParams(choice)}`);
  follow();
}

/** @param {File | undefined} file */
async function watch(file) {
  if (!file) return;
  go({});
  if (file.size > REPLAY_BYTES_MAX) return show('lobby', `${file.name} is too large for a replay`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const problem = core.text(core.lend([bytes], (at) => c.game_play_replay(at, bytes.length)));
  show('replay', problem && `${file.name}: ${problem}`);
}

function run() {
  const draw = openScreen(element('screen'), core);
  const play = openSpeaker(core);
  const playing = () => element('lobby').hidden;
  const readPads = watchButtons((source, held) => c.game_hold(source, held), playing);
  let best = c.game_best_score(Number(localStorage.getItem('volley best score')));
  let last = performance.now();

  // Inputs leave on time even when frames are slow.
  setInterval(() => c.game_update(performance.now()), UPDATE_MS);
  requestAnimationFrame(function frame() {
    const now = performance.now();
    requestAnimationFrame(frame);
    if (playing()) {
      readPads();
      if (c.game_wants_start()) follow();
      c.game_update(now);
      draw(c.game_frame(now, (now - last) / 1000));
      play(c.game_take_sounds());
    }
    if (c.game_best_score(0) > best) {
      localStorage.setItem('volley best score', (best = c.game_best_score(0)));
    }
    last = now;
  });
}

/** @type {string[]} */
const packs = [];
for (let name; (name = core.text(c.game_pack_name(packs.length))); ) packs.push(name);
element('packs').append(...packs.map((offline) => button(offline, () => go({ offline }))));
element('name').value = `match-${Math.random().toString(36).slice(2, 7)}`;
element('create').onsubmit = (/** @type {Event} */ event) => {
  event.preventDefault();
  go({ match: element('name').value });
};
element('leave').onclick = () => go({});
element('link').onfocus = () => element('link').select();
element('replay').onchange = () => watch(element('replay').files[0]);
addEventListener('dragover', (event) => event.preventDefault());
addEventListener('drop', (event) => {
  event.preventDefault();
  watch(event.dataTransfer?.files[0]);
});
addEventListener('popstate', follow);

/** For scripts and the console: the session's figures, and the hash of a recent tick. */
const status = (tick = 0) => JSON.parse(core.text(c.game_status(tick)));
Object.assign(window, { volley: { status } });

try {
  run();
  follow();
} catch (error) {
  show('lobby', String(error));
}
listMatches(element('matches'), server, (match, spectate) =>
  go(spectate ? { match, spectate: '' } : { match }));
