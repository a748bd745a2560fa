// Plays a Volley game in a browser. volley-web.d.ts documents all of it.
import { Engine } from './engine.js';
import { Module } from './module.js';
import { Replay } from './replay.js';
import { Sandbox } from './sandbox.js';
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

/** Compiles the package's own sandbox.wasm. Bundlers know this form of URL, and copy the file. */
async function compileRuntime() {
  const url = new URL('./sandbox.wasm', import.meta.url);
  if (url.protocol !== 'file:') return WebAssembly.compile(await readBytes(url));
  // Node cannot fetch a file. Bundlers for browsers leave an import alone if it is of a variable.
  const files = 'node:fs/promises';
  const { readFile } = await import(/* @vite-ignore */ /* webpackIgnore: true */ files);
  return WebAssembly.compile(await readFile(url));
}

/** @implements {api.Game} */
class Game {
  #module;
  #engine;

  /** @param {Module} module @param {Engine} [engine] For a sandboxed game. */
  constructor(module, engine) {
    module.require('check_game');
    const { name, version, inputSize, seats, packs = [] } = module.read('describe_game');
    this.#module = module;
    this.#engine = engine;
    this.sandboxed = Boolean(engine);
    /** @type {string} */
    this.name = name;
    /** @type {number} */
    this.version = version;
    /** @type {number} */
    this.inputSize = inputSize;
    /** @type {number} */
    this.seats = seats;
    /** @type {string[]} */
    this.packs = packs;
  }

  /** @param {number} state */
  sandbox(state) {
    if (!this.#engine) throw new Error('this game is from volley-wasm: use game.exports');
    return new Sandbox(this.#engine, state);
  }

  /** The instance that a game from volley-wasm shares with Volley. */
  get #sharedModule() {
    if (this.#engine) throw new Error('this game is sandboxed: use game.sandbox(state)');
    return this.#module;
  }

  get exports() {
    return this.#sharedModule.exports;
  }

  get memory() {
    return this.#sharedModule.memory;
  }

  /** @param {number} address @param {number} size */
  bytes(address, size) {
    return this.#sharedModule.bytes(address, size);
  }

  /** @param {number} address */
  view(address) {
    return new DataView(this.memory.buffer, address);
  }

  /** @param {number} address */
  text(address) {
    return this.#sharedModule.text(address);
  }

  /** @type {api.Game['lend']} */
  lend(values, use) {
    return this.#sharedModule.lend(values, use);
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
  const [manifest] = WebAssembly.Module.customSections(compiled, 'volley');
  const engine =
    manifest && await Engine.start(await compileRuntime(), compiled, new Uint8Array(manifest));
  const module = engine?.module ?? await Module.instantiate(compiled, imports);
  return /** @type {any} */ (new Game(module, engine));
}
