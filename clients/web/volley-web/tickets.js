// Keeps the tickets that hold seats in localStorage, so that a match survives its tab.
//
// All tabs of an origin share the storage, and two of them may be the two players of one match. So
// a tab leases the ticket that it uses. The lease ends when the tab closes, and lapses if the tab
// crashes or is frozen. A new session takes a ticket that has no lease, or else draws one. It
// prefers its tab's last one, so that two tabs which reload together do not take the same.
//
// The storage has no lock, so two new tabs can both find one ticket free. Each writes its own name
// into the lease, and looks again once its socket is open: the last to write keeps the ticket.

const TICKET_BYTES = 16;
const KEY_PREFIX = 'volley ticket 1 ';
const OWN_KEY = 'volley own ticket'; // In the tab's sessionStorage.
const LEASE_MS = 5000;
const RENEW_MS = 1000;
const KEPT_MS = 24 * 60 * 60 * 1000;

/** @typedef {{ key: string, leasedUntil: number }} Stored */

/**
 * Storage may be blocked or full. The match then plays on, and only its tab knows the ticket.
 * @template T
 * @param {(storage: Storage) => T} use
 * @param {'localStorage' | 'sessionStorage'} [which]
 */
function withStorage(use, which = 'localStorage') {
  try {
    return use(globalThis[which]);
  } catch {
    return undefined;
  }
}

/** Lists the tickets of every match, and deletes the old ones. @param {Storage} storage */
function sweep(storage) {
  /** @type {Stored[]} */
  const kept = [];
  for (const key of Object.keys(storage).filter((each) => each.startsWith(KEY_PREFIX))) {
    const leasedUntil = parseFloat(storage.getItem(key) ?? '');
    if (leasedUntil > Date.now() - KEPT_MS) kept.push({ key, leasedUntil });
    else storage.removeItem(key);
  }
  return kept;
}

export function drawTicket() {
  return crypto.getRandomValues(new Uint8Array(TICKET_BYTES));
}

export class TicketLease {
  #key;
  #holder = crypto.getRandomValues(new Uint32Array(2)).join('-');
  /** When this tab last wrote the lease; null before the first time. @type {number | null} */
  #renewedAt = null;
  #isPageGone = false;
  #ended = new AbortController();

  /**
   * @param {string[]} servers A ticket that was kept for any of these will do.
   * @param {string} match
   * @param {string} [token] Each has tickets of its own. Its last part is secret, and not stored.
   * @param {boolean} [isNewMatch] A kept ticket would then lead back into an old match of the name.
   */
  constructor(servers, match, token = '', isNewMatch = false) {
    const claims = token.slice(0, token.lastIndexOf('.') + 1);
    const prefixOf = (/** @type {string} */ server) =>
      KEY_PREFIX + JSON.stringify([server, match, claims]);

    // A token names its own match, whose servers may all have changed since.
    const fits = (/** @type {string} */ key) => (claims
      ? key.includes(`,${JSON.stringify(claims)}]`)
      : !isNewMatch && servers.some((server) => key.startsWith(prefixOf(server))));
    const unleased = (withStorage(sweep) ?? [])
      .filter(({ key, leasedUntil }) => fits(key) && leasedUntil <= Date.now())
      .sort((first, second) => second.leasedUntil - first.leasedUntil);
    const own = withStorage((storage) => storage.getItem(OWN_KEY), 'sessionStorage');
    const free = unleased.find(({ key }) => key === own) ?? unleased.at(0);
    this.#key = free?.key ?? prefixOf(servers[0]) + drawTicket().join();
    withStorage((storage) => storage.setItem(OWN_KEY, this.#key), 'sessionStorage');
    const numbers = this.#key.slice(this.#key.lastIndexOf(']') + 1).split(',');
    this.ticket = Uint8Array.from(numbers, Number);
    if (free) this.renew();

    const { signal } = this.#ended;
    globalThis.addEventListener?.('pagehide', () => {
      this.#release();
      this.#isPageGone = true;
    }, { signal });
    globalThis.addEventListener?.('pageshow', () => (this.#isPageGone = false), { signal });
  }

  /** Call this often while the ticket holds a seat. */
  renew() {
    if (this.#isPageGone || Date.now() - (this.#renewedAt ?? 0) < RENEW_MS) return;
    this.#renewedAt = Date.now();
    this.#write(Date.now() + LEASE_MS);
  }

  /** Whether another tab has leased the ticket since this one did. */
  get isLost() {
    const holder = withStorage((storage) => storage.getItem(this.#key))?.split(' ')[1];
    return holder !== undefined && holder !== this.#holder;
  }

  /** @param {number} leasedUntil */
  #write(leasedUntil) {
    withStorage((storage) => storage.setItem(this.#key, `${leasedUntil} ${this.#holder}`));
  }

  #release() {
    if (this.#renewedAt !== null) this.#write(Date.now());
  }

  /**
   * @param {'release' | 'discard' | 'abandon'} how The ticket is left for the next session of this
   *   match; or holds no seat any more; or is now another tab's.
   */
  end(how) {
    this.#ended.abort();
    if (how === 'release') this.#release();
    if (how === 'discard') withStorage((storage) => storage.removeItem(this.#key));
  }
}
