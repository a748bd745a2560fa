// Keeps the author's work: in the page's address, and as drafts in the browser's storage.
//
// A browser lets a page change its address only so often, so each keystroke goes to a draft, which
// the entry in the history names. The first edit of whatever was opened starts a new draft: no
// draft is overwritten by another script, or from another tab.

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

export class Keeper {
  /** @type {string | undefined} The draft that edits go to. */
  #key;

  /** The script that this entry of the history holds, if any. */
  recall() {
    this.#key = undefined;
    const draft = history.state?.draft ? readDraft(history.state.draft) : undefined;
    return draft?.text ?? new URLSearchParams(location.hash.slice(1)).get('script');
  }

  /** Called on each keystroke. @param {string} text */
  keep(text) {
    if (!this.#key) {
      for (const { key } of listDrafts().slice(DRAFTS_MAX - 1)) localStorage.removeItem(key);
      this.#key = KEY_PREFIX + crypto.getRandomValues(new Uint32Array(2)).join('-');
    }
    const key = this.#key;
    const stored = attempt(() => {
      localStorage.setItem(key, JSON.stringify({ version: 1, text, savedAt: Date.now() }));
      return true;
    });
    if (!stored) attempt(() => history.replaceState(null, '', linkTo(text)));
    else if (history.state?.draft !== key) attempt(() => history.replaceState({ draft: key }, ''));
  }

  /** @param {string} text */
  writeAddress(text) {
    attempt(() => history.replaceState(history.state, '', linkTo(text)));
  }

  /** Adds an entry to the history, so that Back returns. @param {string} from @param {string} to */
  move(from, to) {
    this.writeAddress(from);
    attempt(() => history.pushState(null, '', linkTo(to)));
    this.#key = undefined;
  }
}
