// A game's wasm instance: its memory, the calls that it makes to JavaScript, and its crashes.

/** The version of clients/web/wasm/bridge.c that this package speaks to. */
const BRIDGE_VERSION = 4;

const PREFIX = 'volley_web_';
const WASI = 'wasi_snapshot_preview1';
const WASI_BAD_DESCRIPTOR = 8;
const STANDARD_ERROR = 2;

/** The imports of bridge.c that go to one session or replay, whose number comes first. */
const CALLBACKS =
  ['dial', 'send', 'hang_up', 'input', 'event', 'stepped', 'confirmed', 'print', 'downloaded'];

/** @typedef {Record<string, (...values: any[]) => any>} Functions */

const decoder = new TextDecoder();
const encoder = new TextEncoder();

export class Module {
  /** @type {Functions} */
  exports;
  /** @type {WebAssembly.Memory} */
  memory;
  /** After a trap the memory cannot be trusted, and nothing more is called. @type {Error | null} */
  crash = null;

  /** @type {Map<number, Functions>} */
  #listeners = new Map();
  #lastListener = 0;
  /** @type {Record<string, any>} */
  #record = {};
  /** The names of fields, by their addresses, which never change. @type {Map<number, string>} */
  #fieldNames = new Map();
  /** What the game has printed since its last newline. */
  #printed = '';

  /** @param {WebAssembly.Module} compiled @param {WebAssembly.Imports} imports The game's own. */
  static async instantiate(compiled, imports) {
    if (!WebAssembly.Module.exports(compiled).some(({ name }) => name === `${PREFIX}version`)) {
      throw new Error('this wasm file was made by neither `volley build` nor volley-wasm');
    }
    const module = new Module();
    const { exports } = await WebAssembly.instantiate(compiled, {
      ...imports,
      volley: module.#bridgeImports(),
      [WASI]: module.#systemImports(compiled),
    });
    module.exports = /** @type {Functions} */ (exports);
    module.memory = /** @type {WebAssembly.Memory} */ (exports.memory);
    const version = module.call('version');
    if (version !== BRIDGE_VERSION) {
      const older = version < BRIDGE_VERSION ? 'volley-wasm' : 'volley-web';
      throw new Error(`this wasm file and this package are of different releases: update ${older}`);
    }
    module.exports._initialize();
    return module;
  }

  constructor() {
    this.exports = {};
    this.memory = new WebAssembly.Memory({ initial: 0 });
  }

  // ---- Calls into C ----

  /** Calls a function of bridge.c. @param {string} name @param {...unknown} values */
  call(name, ...values) {
    if (this.crash) throw this.crash;
    try {
      return this.exports[PREFIX + name](...values);
    } catch (cause) {
      const { message } = /** @type {Error} */ (cause);
      this.crash ??= new Error(`the game crashed: ${message}`, { cause });
      throw this.crash;
    }
  }

  /** Calls a function that returns 0 on failure, and throws its message. @type {Module['call']} */
  require(name, ...values) {
    const result = this.call(name, ...values);
    if (!result) throw new Error(this.text(this.call('error')));
    return result;
  }

  /**
   * Calls a function that reports fields, and returns them. Those with an index make a list.
   * @param {string} name @param {...unknown} values
   */
  read(name, ...values) {
    this.#record = {};
    this.call(name, ...values);
    return this.#record;
  }

  /**
   * Calls a function that reports some bytes, and returns a copy of them; or throws its message.
   * @param {string} name @param {...unknown} values
   */
  requireBytes(name, ...values) {
    this.#record = {};
    this.require(name, ...values);
    return this.bytes(this.#record.address, this.#record.size).slice();
  }

  // ---- Memory ----

  /** @param {number} address @param {number} [size] */
  bytes(address, size) {
    return new Uint8Array(this.memory.buffer, address, size);
  }

  /** @param {number} address */
  text(address) {
    if (!address) return '';
    const bytes = this.bytes(address);
    return decoder.decode(bytes.subarray(0, bytes.indexOf(0)));
  }

  /**
   * Calls `use` with the address of a copy of each value, or 0 for one that is undefined.
   * @template T
   * @param {(string | Uint8Array | undefined)[]} values @param {(...addresses: number[]) => T} use
   */
  lend(values, use) {
    /** @type {number[]} */
    const addresses = [];
    try {
      for (const value of values) addresses.push(value === undefined ? 0 : this.copyIn(value));
      return use(...addresses);
    } finally {
      if (!this.crash) for (const address of addresses) this.call('free', address);
    }
  }

  /** Returns the address of a copy, which the caller frees. @param {string | Uint8Array} value */
  copyIn(value) {
    if (typeof value === 'string' && value.includes('\0')) {
      throw new TypeError(`${JSON.stringify(value)} holds a NUL character`);
    }
    const bytes = typeof value === 'string' ? encoder.encode(`${value}\0`) : value;
    const address = this.require('allocate', bytes.length);
    this.bytes(address).set(bytes);
    return address;
  }

  // ---- Calls from C ----

  /** Returns the number that C is to pass back with each callback. @param {Functions} listener */
  listen(listener) {
    this.#listeners.set(++this.#lastListener, listener);
    return this.#lastListener;
  }

  /** @param {number} listener */
  forget(listener) {
    this.#listeners.delete(listener);
  }

  /** @param {number} nameAddress @param {number} index Or -1. @param {unknown} value */
  #takeField(nameAddress, index, value) {
    const name = this.#fieldNames.get(nameAddress) ?? this.text(nameAddress);
    this.#fieldNames.set(nameAddress, name);
    if (index < 0) this.#record[name] = value;
    else (this.#record[name] ??= [])[index] = value;
  }

  #bridgeImports() {
    /** @type {Functions} */
    const imports = {
      number: (name, index, value) => this.#takeField(name, index, value),
      integer: (name, index, value) => this.#takeField(name, index, BigInt.asUintN(64, value)),
      text: (name, index, address) => this.#takeField(name, index, this.text(address)),
    };
    for (const name of CALLBACKS) {
      imports[name] = (listener, ...values) => this.#listeners.get(listener)?.[name]?.(...values);
    }
    return imports;
  }

  /**
   * A game may print, and a failed assertion does. It has no files, clock or entropy.
   * @param {WebAssembly.Module} compiled
   */
  #systemImports(compiled) {
    /** @type {Functions} */
    const imports = {};
    for (const { module, name } of WebAssembly.Module.imports(compiled)) {
      if (module === WASI) imports[name] = () => WASI_BAD_DESCRIPTOR;
    }
    const view = () => new DataView(this.memory.buffer);
    imports.environ_sizes_get = (count, size) => {
      for (const address of [count, size]) view().setUint32(address, 0, true);
      return 0;
    };
    imports.proc_exit = (status) => {
      throw new Error(`it called exit(${status})`);
    };
    imports.fd_write = (file, pieces, count, written) => {
      let total = 0;
      for (let at = pieces; at < pieces + 8 * count; at += 8) {
        const bytes = this.bytes(view().getUint32(at, true), view().getUint32(at + 4, true));
        this.#print(file, bytes);
        total += bytes.length;
      }
      view().setUint32(written, total, true);
      return 0;
    };
    return imports;
  }

  /** @param {number} file @param {Uint8Array} bytes */
  #print(file, bytes) {
    const lines = (this.#printed + decoder.decode(bytes)).split('\n');
    this.#printed = lines.pop() ?? '';
    for (const line of lines) console[file === STANDARD_ERROR ? 'error' : 'log'](line);
  }
}
