// Decodes each of a pack's images and sounds once, in the background, and keeps those in use.

/** @typedef {{ id: number, read: () => ArrayBuffer }} PackFile */

/**
 * @template Value
 * @typedef {{ value: Value, size: number, release?: () => void }} Decoded
 */

/**
 * @template Value
 * @typedef {object} Entry
 * @property {number} usedMs
 * @property {Promise<Value | undefined>} promise
 * @property {Decoded<Value>} [decoded]
 */

const DECODED_MIB_MAX = 512;
/** When there is no room, a file that has been unused this long gives way. */
const IDLE_MS = 5000;

/** @template Value */
export class DecodedFiles {
  /** By the file's id. @type {Map<number, Entry<Value>>} */
  #entries = new Map();
  #decodedBytes = 0;
  /** One file is decoded at a time, so that the limit is passed by one at most. */
  #queue = /** @type {Promise<unknown>} */ (Promise.resolve());
  #format;
  #decode;
  #report;

  /**
   * @param {string} format @param {(bytes: ArrayBuffer) => Promise<Decoded<Value>>} decode
   * @param {(problem: string) => void} report
   */
  constructor(format, decode, report) {
    this.#format = format;
    this.#decode = decode;
    this.#report = report;
  }

  #isFull() {
    return this.#decodedBytes > DECODED_MIB_MAX * 2 ** 20;
  }

  #makeRoom() {
    for (const [id, { usedMs, decoded }] of this.#isFull() ? this.#entries : []) {
      if (!decoded || performance.now() - usedMs < IDLE_MS) continue;
      decoded.release?.();
      this.#decodedBytes -= decoded.size;
      this.#entries.delete(id);
    }
    if (!this.#isFull()) return true;
    this.#report(`the ${this.#format}s in use take over ${DECODED_MIB_MAX} MiB`);
    return false;
  }

  /** @param {number} id @param {ArrayBuffer} bytes */
  async #decodeInTurn(id, bytes) {
    const entry = /** @type {Entry<Value>} */ (this.#entries.get(id));
    const size = bytes.byteLength;
    if (!this.#makeRoom()) {
      this.#entries.delete(id);
      return undefined;
    }
    try {
      entry.decoded = await this.#decode(bytes);
      this.#decodedBytes += entry.decoded.size;
    } catch {
      this.#report(`the pack's ${this.#format} of ${size} bytes is damaged`);
    }
    return entry.decoded?.value;
  }

  /** @param {PackFile} file */
  #use({ id, read }) {
    if (!this.#entries.has(id) && this.#makeRoom()) {
      const bytes = read();
      const promise = this.#queue.then(() => this.#decodeInTurn(id, bytes));
      this.#entries.set(id, { usedMs: 0, promise });
      this.#queue = promise;
    }
    const entry = this.#entries.get(id);
    if (entry) entry.usedMs = performance.now();
    return entry;
  }

  /** Gives nothing for a file that is damaged, or finds no room. @param {PackFile} file */
  async whenDecoded(file) {
    return this.#use(file)?.promise;
  }

  /** Returns nothing until it has been decoded. @param {PackFile} file */
  ifDecoded(file) {
    return this.#use(file)?.decoded?.value;
  }
}
