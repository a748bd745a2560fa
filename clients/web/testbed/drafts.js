// Keeps the author's work: in the page's address, and as drafts in the browser's storage.
//
// A browser lets a page change its address only so often, and a reload can overtake the change. So
// each keystroke goes to a draft, which the entry in the history has named in advance.
//
// One script has one draft, through any number of reloads. A draft is overwritten only by an edit
// of the text that it holds, so never by another script or from a tab that has fallen behind. Only
// the author deletes one.

/** @import { Values } from './inputs.js' */

/**
 * @typedef {{ text: string, values: Values }} Work
 * @typedef {{ key: string, text: string, savedAt: number, writer?: string }} Draft
 */

const KEY_PREFIX = 'volley-draft:';
const INPUT_PREFIX = 'input.';
// A text with fewer characters than this is not worth a draft of its own.
const WORTH_KEEPING_LENGTH = 8;

const randomId = () => crypto.getRandomValues(new Uint32Array(2)).join('-');

/** Storage may be blocked or full, and an address too long. @template T @param {() => T} action */
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** @param {string} key @returns {Draft | undefined} */
function readDraft(key) {
  const stored = attempt(() => JSON.parse(localStorage.getItem(key) ?? ''));
  return typeof stored?.text === 'string' ? { ...stored, key } : undefined;
}

/** @returns {Draft[]} Newest first. */
export function listDrafts() {
  return (attempt(() => Object.keys(localStorage)) ?? [])
    .filter((key) => key.startsWith(KEY_PREFIX))
    .flatMap((key) => readDraft(key) ?? [])
    .sort((one, other) => other.savedAt - one.savedAt);
}

/** @param {string} text */
const findDraft = (text) => listDrafts().find((draft) => draft.text === text);

/** @param {string} text */
export function deleteDraft(text) {
  const draft = findDraft(text);
  if (draft) localStorage.removeItem(draft.key);
}

/**
 * Whether one change leaves most of a text as it was. Pasting another script over it does not.
 * @param {string} before @param {string} after
 */
export function isEditOf(before, after) {
  const [old, changed] = [before, after].map((text) => text.replace(/\s/g, ''));
  const shorter = Math.min(old.length, changed.length);
  let [start, end] = [0, 0];
  while (start < shorter && old[start] === changed[start]) start++;
  while (start + end < shorter && old.at(-1 - end) === changed.at(-1 - end)) end++;
  return old.length < WORTH_KEEPING_LENGTH || 2 * (start + end) >= old.length;
}

// ---- The address ----

/** @param {Work} work */
export function linkTo({ text, values }) {
  const inputs = [...values].map(([name, value]) => [INPUT_PREFIX + name, String(value)]);
  return new URL(`#${new URLSearchParams([...inputs, ['script', text]])}`, location.href).href;
}

/** What this entry of the history holds. @returns {Work | undefined} */
export function recall() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const draft = history.state?.draft ? readDraft(history.state.draft) : undefined;
  const text = draft && draft.writer === history.state.writer ? draft.text : fields.get('script');
  if (text === null) return undefined;
  const inputs = [...fields]
    .filter(([key, value]) => key.startsWith(INPUT_PREFIX) && Number.isFinite(Number(value)));
  const values =
    new Map(inputs.map(([key, value]) => [key.slice(INPUT_PREFIX.length), Number(value)]));
  return { text, values };
}

// ---- The script in hand ----

/** Keeps one script, from when it is opened in the current entry of the history. */
export class Keeper {
  /** Marks what this keeper stores, so that a reload does not take another tab's edit. */
  #writer = randomId();
  #key = '';
  /** The text that was opened, or last stored. */
  #text;
  #isDraftCurrent = true;

  /** @param {Work} work */
  constructor(work) {
    this.#text = work.text;
    this.#chooseDraft(work.text);
    this.writeAddress(work);
  }

  /** @param {string} text */
  #chooseDraft(text) {
    this.#key = findDraft(text)?.key ?? KEY_PREFIX + randomId();
  }

  /** Called on each keystroke. Returns false if storage refuses it. @param {Work} work */
  keep(work) {
    const { text } = work;
    const [keyBefore, wasDraftCurrent] = [this.#key, this.#isDraftCurrent];
    const held = readDraft(this.#key)?.text;
    if (held === undefined || held !== this.#text || !isEditOf(held, text)) this.#chooseDraft(text);

    const draft = { version: 1, text, savedAt: Date.now(), writer: this.#writer };
    const isAccepted = attempt(() => {
      if (text.trim()) localStorage.setItem(this.#key, JSON.stringify(draft));
      else localStorage.removeItem(this.#key);
      return true;
    }) ?? false;
    if (isAccepted) this.#text = text;
    this.#isDraftCurrent = isAccepted && text.trim() !== '';
    const isNamedAlready = wasDraftCurrent && this.#isDraftCurrent && this.#key === keyBefore;
    if (!isNamedAlready) this.writeAddress(work);
    return isAccepted;
  }

  /** A draft that has fallen behind is not named. @param {Work} work */
  writeAddress(work) {
    const entry = this.#isDraftCurrent ? { draft: this.#key, writer: this.#writer } : null;
    attempt(() => history.replaceState(entry, '', linkTo(work)));
  }

  /** Adds an entry to the history, so that Back returns to this script. @param {Work} work */
  leave(work) {
    this.writeAddress(work);
    attempt(() => history.pushState(null, ''));
  }
}
