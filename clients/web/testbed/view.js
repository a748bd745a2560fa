// Makes the page show a state.
import { valueAt } from './inputs.js';
import { LEAD_TICKS, TICKS_MAX, fieldNote, isBusy, problems } from './model.js';
import { showSliders } from './sliders.js';

/** @import { Draft } from './drafts.js' */
/** @import { Editor } from './editor.js' */
/** @import { State } from './model.js' */

const TITLE_LENGTH = 40;
const UNSAVED_NOTE =
  "This browser's storage is full or blocked, so only the page's address keeps this script.";

/** @param {string} id */
export const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
export const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById('field'));

/** @type {Map<Function, string>} */
const lastShown = new Map();

/**
 * Leaves alone what has not changed, so that a selection or an open menu stays as it is.
 * @template T @param {T} value @param {(value: T) => void} show
 */
function whenChanged(value, show) {
  const signature = JSON.stringify(value);
  if (lastShown.get(show) !== signature) show(value);
  lastShown.set(show, signature);
}

/** @param {State} state */
function describe({ picture, reached, tick }) {
  if (tick - (reached ?? tick) > LEAD_TICKS) return `running to tick ${tick}, now at ${reached}`;
  if (!picture) return '';
  const figures = `tick ${picture.tick} · ${picture.actors} actors · hash ${picture.hash}`;
  return picture.tick === TICKS_MAX ? `${figures} · the timeline ends at one hour` : figures;
}

/** @param {Draft[]} drafts */
function showDrafts(drafts) {
  const menu = element('drafts');
  const options = drafts.map(({ key, text, savedAt }) => {
    const time = new Date(savedAt).toLocaleString([], { dateStyle: 'short', timeStyle: 'short' });
    return new Option(`${time} · ${text.trim().split('\n')[0].slice(0, TITLE_LENGTH)}`, key);
  });
  menu.replaceChildren(menu.children[0], ...options);
  menu.value = '';
  menu.hidden = element('delete').hidden = drafts.length === 0;
}

/** @param {ImageBitmap} image */
function showImage(image) {
  const { width, height } = image;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext('2d')?.drawImage(image, 0, 0);
}

/** @param {string} text */
const showProblem = (text) => (element('problem').textContent = text);

/** @param {string} text */
const showNote = (text) => (element('note').textContent = text);

/** @param {string} text */
const showUnsaved = (text) => (element('unsaved').textContent = text);

/** @param {State} state */
function slidersOf({ picture, settings, tick }) {
  return (picture?.inputs ?? []).map(({ name, fallback }) => {
    const { least = fallback, most = fallback } = settings.get(name) ?? {};
    return {
      name, fallback,
      value: valueAt(settings.get(name), tick) ?? fallback,
      least: Math.min(least, fallback),
      most: Math.max(most, fallback),
    };
  });
}

/** @param {Parameters<typeof showSliders>[1]} sliders */
const showInputs = (sliders) => showSliders(element('inputs'), sliders);

/** @param {string} text */
const showPlay = (text) => (element('play').textContent = text);

/** @param {string} text */
const showShare = (text) => (element('share').textContent = text);

/** @param {State} state @param {State | undefined} before @param {Editor} editor */
export function render(state, before, editor) {
  const { picture, transport, tick } = state;
  if (picture && picture !== before?.picture) showImage(picture.image);
  whenChanged(fieldNote(state), showNote);
  whenChanged(state.unsaved ? UNSAVED_NOTE : '', showUnsaved);
  if (state.drafts !== before?.drafts) whenChanged(state.drafts, showDrafts);
  element('delete').disabled = !state.drafts.some(({ text }) => text === state.source);

  const found = problems(state);
  whenChanged(state.failure ?? found.errors.map(({ text }) => text).join('\n'), showProblem);
  // While the author types, the marks move with the text. Their places are those of `source`.
  if (state.text === state.source) whenChanged(found, editor.mark);

  whenChanged(slidersOf(state), showInputs);
  whenChanged(transport === 'paused' ? 'Play' : 'Pause', showPlay);
  whenChanged(state.copied ? 'Copied' : 'Copy link', showShare);
  element('rewind').ariaPressed = String(transport === 'rewinding');
  Object.assign(element('timeline'), { max: Math.max(picture?.recorded ?? 0, tick), value: tick });
  element('figures').value = describe(state);
  element('figures').ariaBusy = String(isBusy(state));
}
