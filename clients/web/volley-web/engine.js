// Runs the wasm that `volley build` writes, as proto/sandbox/engine.h asks. Each game that is being
// played has an instance and a memory of its own.
import { Module } from './module.js';

const PAGE_BYTES = 65536;

/** @typedef {{ bytes: Uint8Array, enter: (index: number) => void }} Instance */

export class Engine {
  /** By the address of each one's `struct sandbox_machine`. @type {Map<number, Instance>} */
  #instances = new Map();
  /** @type {WebAssembly.Module} */
  #game;
  /** The package's own sandbox.wasm. */
  module = new Module();

  /**
   * Returns the section in which `volley build` describes a game, if the file has one.
   * @param {WebAssembly.Module} game
   */
  static manifestOf(game) {
    const [section] = WebAssembly.Module.customSections(game, 'volley');
    return section && new Uint8Array(section);
  }

  /** @param {WebAssembly.Module} runtime @param {WebAssembly.Module} game */
  static async start(runtime, game) {
    const engine = new Engine(game);
    const module = await Module.instantiate(runtime, { engine: engine.#imports() });
    engine.module = module;
    const manifest = Engine.manifestOf(game);
    module.require('open_sandbox', module.copyIn(manifest), manifest.length);
    return engine;
  }

  /** @param {WebAssembly.Module} game */
  constructor(game) {
    this.#game = game;
  }

  /** Whether a session or a replay still has a game at this address. @param {number} state */
  has(state) {
    return this.#instances.has(state);
  }

  /** @param {number} machine @param {number} memorySize */
  #open(machine, memorySize) {
    const pages = (memorySize >>> 0) / PAGE_BYTES;
    try {
      const memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
      const host = (/** @type {number} */ index) => this.module.call('serve', machine, index);
      const { exports } = new WebAssembly.Instance(this.#game, { volley: { memory, host } });
      const enter = /** @type {Instance['enter']} */ (exports.enter);
      this.#instances.set(machine, { bytes: new Uint8Array(memory.buffer), enter });
      return true;
    } catch (error) {
      if (error instanceof RangeError) return false; // The browser has no room for the memory.
      throw error;
    }
  }

  /** @param {Instance} instance @param {number} index */
  #enter({ enter }, index) {
    try {
      enter(index);
      return true;
    } catch {
      // A trap of the game has left its cause in the game's memory. Only a crash of Volley's own
      // code goes further.
      if (this.module.crash) throw this.module.crash;
      return false;
    }
  }

  /** @returns {import('./module.js').Functions} */
  #imports() {
    const of = (/** @type {number} */ machine) =>
      /** @type {Instance} */ (this.#instances.get(machine));
    return {
      open: (machine, memorySize) => this.#open(machine, memorySize),
      close: (machine) => this.#instances.delete(machine),
      enter: (machine, index) => this.#enter(of(machine), index),
      read: (machine, offset, address, size) =>
        this.module.bytes(address, size).set(of(machine).bytes.subarray(offset, offset + size)),
      write: (machine, offset, address, size) =>
        of(machine).bytes.set(this.module.bytes(address, size), offset),
    };
  }
}
