// Plays a Volley game in a browser. volley-web.d.ts documents all of it.
import { Module } from './module.js';
import { Replay } from './replay.js';
import { Session } from './session.js';

/** @import * as api from './volley-web.d.ts' */

const WASM_MAGIC = '\0asm';

/** @param {string | URL | BufferSource} source */
async function readBytes(source) {
  if (typeof source !== 'string' && !(source instanceof URL)) return source;
  const response = await fetch(source).catch((cause) => {
    throw new Error(`cannot fetch ${source}: ${cause.message}`, { cause });
  });
  if (!response.ok) throw new Error(`cannot fetch ${source}: the answer was ${response.status}`);
  const bytes = await response.arrayBuffer();
  // Many hosts answer with their index page where there is no such file.
  if (new TextDecoder().decode(bytes.slice(0, WASM_MAGIC.length)) !== WASM_MAGIC) {
    throw new Error(`${source} is not a wasm file`);
  }
  return bytes;
}

/** @implements {api.Game} */
class Game {
  #module;

  /** @param {Module} module */
  constructor(module) {
    const { name, version, inputSize, packs = [] } = module.read('describe_game');
    this.#module = module;
    this.exports = module.exports;
    this.memory = module.memory;
    /** @type {string} */
    this.name = name;
    /** @type {number} */
    this.version = version;
    /** @type {number} */
    this.inputSize = inputSize;
    /** @type {string[]} */
    this.packs = packs;
  }

  /** @param {number} address @param {number} size */
  bytes(address, size) {
    return this.#module.bytes(address, size);
  }

  /** @param {number} address */
  view(address) {
    return new DataView(this.memory.buffer, address);
  }

  /** @param {number} address */
  text(address) {
    return this.#module.text(address);
  }

  /** @type {api.Game['lend']} */
  lend(values, use) {
    return this.#module.lend(values, use);
  }

  /** @param {api.ConnectOptions} options */
  connect(options) {
    return this.#openSession(options, (session) => session.connect(options));
  }

  /** @param {api.OfflineOptions} options */
  playOffline(options = {}) {
    return this.#openSession(options, (session) => session.playOffline(options));
  }

  /** @param {api.SessionCallbacks} callbacks @param {(session: Session) => void} start */
  #openSession(callbacks, start) {
    const session = new Session(this.#module, this.inputSize, callbacks);
    try {
      start(session);
    } catch (error) {
      session.close();
      throw error;
    }
    return session;
  }

  /** @param {Uint8Array | ArrayBuffer} bytes */
  openReplay(bytes) {
    return new Replay(this.#module, bytes instanceof Uint8Array ? bytes : new Uint8Array(bytes));
  }
}

/** @type {typeof api.loadGame} */
export async function loadGame(source, imports = {}) {
  const compiled = await WebAssembly.compile(await readBytes(source));
  const module = await Module.instantiate(compiled, imports);
  module.require('check_game');
  return /** @type {any} */ (new Game(module));
}
