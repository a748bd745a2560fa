// Decodes each of a pack's images and sounds once, in the background.

/** @typedef {{ id: number, read: () => ArrayBuffer }} PackFile */

/** @template Decoded */
export class DecodedFiles {
  /** @type {Map<number, Promise<Decoded>>} */
  #promises = new Map();
  /** @type {Map<number, Decoded>} */
  #ready = new Map();
  #decode;
  #report;

  /**
   * @param {string} format @param {(bytes: ArrayBuffer) => Promise<Decoded>} decode
   * @param {(problem: string) => void} report
   */
  constructor(format, decode, report) {
    this.#decode = decode;
    /** @param {number} size */
    this.#report = (size) => report(`the pack's ${format} of ${size} bytes is damaged`);
  }

  /** Never settles for a file that cannot be decoded. @param {PackFile} file */
  whenDecoded({ id, read }) {
    const promise = this.#promises.get(id) ?? new Promise((resolve) => {
      const bytes = read();
      const size = bytes.byteLength;
      this.#decode(bytes).then((decoded) => {
        this.#ready.set(id, decoded);
        resolve(decoded);
      }, () => this.#report(size));
    });
    this.#promises.set(id, promise);
    return promise;
  }

  /** Returns nothing until it has been decoded. @param {PackFile} file */
  ifDecoded(file) {
    this.whenDecoded(file);
    return this.#ready.get(file.id);
  }
}
