// Keeps the author's work: in the page's address, and as drafts in the browser's storage.
//
// A browser lets a page change its address only so often, and a reload can overtake the change. So
// each keystroke goes to a draft, which the entry in the history has named in advance. Whatever is
// opened gets a new name: no draft is overwritten by another script, or from another tab.

/** @typedef {{ key: string, text: string, savedAt: number }} Draft */

const KEY_PREFIX = 'volley-draft:';
const DRAFTS_MAX = 50;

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

/** @param {string} script */
export const linkTo = (script) =>
  new URL(`#${new URLSearchParams({ script })}`, location.href).href;

/** The script that this entry of the history holds, or null. */
export function recall() {
  const draft = history.state?.draft ? readDraft(history.state.draft) : undefined;
  return draft?.text ?? new URLSearchParams(location.hash.slice(1)).get('script');
}

/** Keeps one script, from when it is opened in the current entry of the history. */
export class Keeper {
  #key = KEY_PREFIX + crypto.getRandomValues(new Uint32Array(2)).join('-');
  #edited = false;
  #stored = true;

  /** @param {string} text */
  constructor(text) {
    this.writeAddress(text);
  }

  /** Called on each keystroke. @param {string} text */
  keep(text) {
    if (!this.#edited) {
      for (const { key } of listDrafts().slice(DRAFTS_MAX - 1)) localStorage.removeItem(key);
    }
    this.#edited = true;
    const storedBefore = this.#stored;
    this.#stored = attempt(() => {
      localStorage.setItem(this.#key, JSON.stringify({ version: 1, text, savedAt: Date.now() }));
      return true;
    }) ?? false;
    if (!this.#stored || !storedBefore) this.writeAddress(text);
  }

  /** A draft that has fallen behind is not named. @param {string} text */
  writeAddress(text) {
    const entry = { draft: this.#stored ? this.#key : undefined };
    attempt(() => history.replaceState(entry, '', linkTo(text)));
  }

  /** Adds an entry to the history, so that Back returns to this script. @param {string} text */
  leave(text) {
    this.writeAddress(text);
    attempt(() => history.pushState(null, ''));
  }
}
