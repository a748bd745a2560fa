// The C half of the client, game.wasm, and how values get in and out of its memory.

/** @typedef {Record<string, Function>} Functions */

export class Core {
  /** @param {WebAssembly.Exports} exports */
  constructor(exports) {
    this.c = /** @type {Functions} */ (exports);
    this.memory = /** @type {WebAssembly.Memory} */ (exports.memory);
    this.c._initialize();
    /** Room for a few numbers that C gives back. */
    this.out = this.c.memory_allocate(16);
  }

  /** @param {Functions} host What the session calls. */
  static async load(host) {
    const response = await fetch(new URL('game.wasm', import.meta.url));
    const { instance } = await WebAssembly.instantiate(await response.arrayBuffer(), { host });
    return new Core(instance.exports);
  }

  /** @param {number} at @param {number} [size] */
  bytes(at, size) {
    return new Uint8Array(this.memory.buffer, at, size);
  }

  /** @param {number} at @param {number} count */
  words(at, count) {
    return new Uint32Array(this.memory.buffer, at, count);
  }

  /** @param {number} at */
  text(at) {
    const bytes = this.bytes(at);
    return at ? new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0))) : '';
  }

  /**
   * Calls `use` with the address of a copy of each value. Strings end in a NUL.
   * @template T
   * @param {(string | Uint8Array)[]} values @param {(...at: number[]) => T} use
   */
  lend(values, use) {
    const addresses = values.map((value) => {
      const bytes = typeof value === 'string' ? new TextEncoder().encode(`${value}\0`) : value;
      const at = this.c.memory_allocate(bytes.length);
      if (!at) throw new RangeError('out of memory');
      this.bytes(at).set(bytes);
      return at;
    });
    const result = use(...addresses);
    for (const at of addresses) this.c.memory_free(at);
    return result;
  }
}
