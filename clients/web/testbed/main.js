// The testbed's page: joins the editor, the tape and the controls.
import init, { format } from '../pkg/bs.js';
import { openEditor } from './editor.js';
import { drawField, fieldPoint } from './field.js';
import { GALLERY } from './gallery.js';
import { Players } from './players.js';
import { Sliders } from './sliders.js';
import { TICKS_MAX, Tape } from './tape.js';

const TICK_MS = 1000 / 60;
const BACKLOG_TICKS = 4;
const REWIND_SPEED = 2;
const TYPING_MS = 250;

/** @param {string} id */
const $ = (id) => /** @type {HTMLInputElement & HTMLCanvasElement} */ (document.getElementById(id));

await init();
const tape = new Tape();
const players = new Players();
const sliders = new Sliders($('inputs'), () => tape.cut());
const editor = openEditor($('editor'), () => {
  clearTimeout(typing);
  typing = setTimeout(load, TYPING_MS);
});

let typing = 0;
/** Ticks of the tape for each one of the clock. */
let speed = 1;
/** @type {object | undefined} The run-time error that is on show, or was until an edit. */
let shownFault;

/** @param {{ message: string, line: number, col: number, text: string }[]} errors */
function showErrors(errors, warnings = errors.slice(0, 0)) {
  editor.show(errors, warnings);
  $('problem').textContent = errors.map(({ text }) => text).join('\n');
}

// The address always holds the script, so reloading the page loses nothing. While it is paused, an
// edit shows the same tick as the new script would have it.
function load() {
  clearTimeout(typing);
  const { tick } = tape;
  const source = editor.text;
  history.replaceState(null, '', `#${new URLSearchParams({ script: source })}`);
  const { errors, warnings } = tape.load(source);
  showErrors(errors, warnings);
  if (errors.length > 0) return;
  players.source = source;
  sliders.follow(source);
  if (speed === 0) tape.seek(tick);
  else tape.cut();
}

/** @param {number} next */
function setSpeed(next) {
  speed = next;
  $('play').textContent = speed === 0 ? 'Play' : 'Pause';
  $('rewind').ariaPressed = String(speed < 0);
}

/** @param {string} source */
function open(source) {
  setSpeed(1);
  editor.text = source;
  load();
}

function restart() {
  tape.seek(0);
  tape.cut();
}

function step() {
  if (!players.source) return;
  if (tape.tick === TICKS_MAX) restart();
  tape.step(() => ({ ships: players.move(tape), inputs: sliders.values }));
}

/** @param {number} tick */
function stopAt(tick) {
  setSpeed(0);
  tape.seek(tick);
}

function draw() {
  const { vm, tick, frames, fault } = tape;
  drawField($('field'), vm, frames[tick - 1]?.ships ?? [], $('circles').checked);
  Object.assign($('timeline'), { max: frames.length, value: tick });
  $('figures').value = `tick ${tick} · ${vm.bullets().count} actors · hash ${vm.stateHash()}`;
  if (fault && fault !== shownFault) showErrors([fault]);
  shownFault = fault;
}

let [last, backlog] = [performance.now(), 0];

/** @param {number} now */
function animate(now) {
  backlog = Math.min(backlog + Math.max(now - last, 0) / TICK_MS, BACKLOG_TICKS);
  last = now;
  const ticks = Math.floor(backlog);
  backlog -= ticks;
  for (let i = 0; i < ticks * speed; i++) step();
  if (speed < 0) tape.seek(tape.tick + ticks * speed);
  if (speed < 0 && tape.tick === 0) setSpeed(0);
  if (speed > 0 && ticks > 0) players.consult(tape);
  draw();
  requestAnimationFrame(animate);
}

// ---- The controls ----

$('play').onclick = () => setSpeed(speed === 0 ? 1 : 0);
$('rewind').onclick = () => setSpeed(speed < 0 ? 0 : -REWIND_SPEED);
$('restart').onclick = restart;
$('back').onclick = () => stopAt(tape.tick - 1);
$('step').onclick = () => {
  setSpeed(0);
  step();
};
$('timeline').oninput = () => stopAt($('timeline').valueAsNumber);
$('field').onpointermove = (event) => {
  players.pointer = fieldPoint($('field'), event);
  if (speed > 0 && players.modes.includes('mouse')) tape.cut();
};
$('player-1').onchange = $('player-2').onchange = () => {
  players.modes = [$('player-1').value, $('player-2').value].filter((mode) => mode !== 'none');
  tape.cut();
};
$('format').onclick = () => {
  const formatted = format(editor.text, 80);
  if (formatted.ok) editor.text = formatted.text;
  else showErrors(formatted.errors);
};
$('share').onclick = async () => {
  load();
  // A page that came by plain HTTP has no clipboard.
  if (!navigator.clipboard) return prompt('The link:', location.href);
  await navigator.clipboard.writeText(location.href);
  $('share').textContent = 'Copied';
  return setTimeout(() => ($('share').textContent = 'Copy link'), 1500);
};
$('gallery').append(...Object.keys(GALLERY).map((title) => new Option(title)));
$('gallery').onchange = () => {
  open(GALLERY[$('gallery').value]);
  $('gallery').value = '';
};

const openLink = () =>
  open(new URLSearchParams(location.hash.slice(1)).get('script') ?? Object.values(GALLERY)[0]);
onhashchange = openLink;
openLink();
requestAnimationFrame(animate);
