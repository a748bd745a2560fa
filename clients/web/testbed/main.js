// The testbed's page. Each event becomes a change to the one state, which model.js describes.
import init, { format } from '../pkg/bs.js';
import { Keeper, deleteDraft, linkTo, listDrafts, recall } from './drafts.js';
import { openEditor } from './editor.js';
import { GALLERY } from './gallery.js';
import { fieldPoint, scaleToFit } from './geometry.js';
import { valuesOf } from './inputs.js';
import * as model from './model.js';
import { canvas, element, render } from './view.js';

/** @import { Work } from './drafts.js' */
/** @import { Answer } from './worker.js' */

const TICK_MS = 1000 / 60;
const TYPING_MS = 250;
const COPIED_MS = 1500;
const FORMAT_COLUMNS = 80;

const recallOrExample = () => recall() ?? { text: Object.values(GALLERY)[0], values: new Map() };

let state = model.initialState(recallOrExample().text);
const editor = openEditor(element('editor'), state.text, onEdit);

/** @returns {Work} */
const work = () => ({ text: state.text, values: valuesOf(state.settings) });

/** @param {model.Change} change */
function update(change) {
  const before = state;
  state = model.apply(state, change);
  if (state.text !== before.text || state.settings !== before.settings) settleSoon();
  const request = model.nextRequest(state);
  if (request) {
    state = model.sent(state, request);
    (worker ??= startWorker()).postMessage(request);
  }
  render(state, before, editor);
}

// ---- The worker ----

/** @type {Worker | undefined} */
let worker;

/** @param {string} why */
function loseWorker(why) {
  worker?.terminate();
  worker = undefined;
  update(model.failed(`The script cannot be run: ${why}\nEdit it, or reload, to try again.`));
}

/** @param {Answer} answer */
function onAnswer(answer) {
  if (answer.type === 'failed') loseWorker(answer.message);
  if (answer.type === 'loaded') update(model.loaded(state, answer.verdict));
  if (answer.type === 'progressed') update(model.progressed(answer.tick));
  if (answer.type === 'shown') {
    update(model.shown(state, answer.picture));
    answer.picture.image.close();
  }
}

function startWorker() {
  const started = new Worker(new URL('worker.js', import.meta.url), { type: 'module' });
  started.onmessage = ({ data }) => onAnswer(data);
  started.onerror = ({ message }) => loseWorker(message ?? 'worker.js did not load');
  return started;
}

// ---- The script ----

/** @type {Keeper} */
let keeper;
let typingTimer = 0;

function settleSoon() {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => {
    keeper.writeAddress(work());
    update({ ...model.settle(state), drafts: listDrafts() });
  }, TYPING_MS);
}

/** @param {string} text */
function onEdit(text) {
  update({ text, unsaved: !keeper.keep({ ...work(), text }) });
}

/** @param {Work} work */
function open({ text, values }) {
  editor.open(text);
  const opened = { text: editor.text(), values };
  keeper = new Keeper(opened);
  update({ ...model.open(opened), drafts: listDrafts() });
}

/** @param {string} id A menu's. @param {(choice: string) => string | undefined} scriptOf */
function offerScripts(id, scriptOf) {
  element(id).onchange = () => {
    const text = scriptOf(element(id).value);
    element(id).value = '';
    if (text === undefined) return;
    keeper.leave(work());
    open({ text, values: new Map() });
  };
}

element('gallery').append(...Object.keys(GALLERY).map((title) => new Option(title)));
offerScripts('gallery', (title) => GALLERY[title]);
offerScripts('drafts', (key) => listDrafts().find((draft) => draft.key === key)?.text);
onpopstate = () => open(recallOrExample());

element('delete').onclick = () => {
  deleteDraft(state.text);
  update({ drafts: listDrafts() });
};

// The formatter only reads. A script that it cannot read has that error on show already.
element('format').onclick = async () => {
  await init();
  const formatted = format(state.text, FORMAT_COLUMNS);
  if (formatted.ok && formatted.text !== state.text) editor.edit(formatted.text);
};

element('share').onclick = async () => {
  const link = linkTo(work());
  try {
    await navigator.clipboard.writeText(link);
  } catch {
    // A page that came by plain HTTP has no clipboard, and any page may be refused it.
    prompt('The link:', link);
    return;
  }
  update({ copied: true });
  setTimeout(() => update({ copied: false }), COPIED_MS);
};

// ---- The field and its controls ----

element('play').onclick = () => update(model.togglePlay(state));
element('rewind').onclick = () => update(model.toggleRewind(state));
element('restart').onclick = () => update(model.restart(state));
element('back').onclick = () => update(model.step(state, -1));
element('step').onclick = () => update(model.step(state, 1));
element('timeline').oninput = () => update(model.seek(state, element('timeline').valueAsNumber));
element('circles').onchange = () => update({ circles: element('circles').checked });

element('inputs').oninput = ({ target }) => {
  const { name, valueAsNumber } = /** @type {HTMLInputElement} */ (target);
  update(model.setInput(state, name, valueAsNumber));
};
element('inputs').onchange = () => keeper.writeAddress(work());

element('player-1').onchange = element('player-2').onchange = () => {
  const chosen = [element('player-1').value, element('player-2').value];
  update(model.setPilots(state, chosen.filter((pilot) => pilot === 'bot' || pilot === 'mouse')));
};

canvas.onpointermove = ({ offsetX, offsetY }) =>
  update(model.point(state, fieldPoint(canvas.getBoundingClientRect(), offsetX, offsetY)));

new ResizeObserver(([{ contentRect }]) =>
  update({ scale: scaleToFit(contentRect) * devicePixelRatio })).observe(canvas);

/** @param {number} counted The time up to which ticks have been given to the model. */
function runClock(counted) {
  requestAnimationFrame((now) => {
    const ticks = Math.max(Math.floor((now - counted) / TICK_MS), 0);
    if (ticks > 0 && state.transport !== 'paused') update(model.elapse(state, ticks));
    runClock(counted + ticks * TICK_MS);
  });
}

open(recallOrExample());
runClock(performance.now());
