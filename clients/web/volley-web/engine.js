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
  /** The package's own sandbox.wasm, which `start` instantiates. */
  module = /** @type {Module} */ (/** @type {unknown} */ (undefined));

  /**
   * @param {WebAssembly.Module} runtime @param {WebAssembly.Module} game
   * @param {Uint8Array} manifest The section in which `volley build` describes the game.
   */
  static async start(runtime, game, manifest) {
    const engine = new Engine(game);
    const module = await Module.instantiate(runtime, { engine: engine.#imports() });
    engine.module = module;
    module.require('open_sandbox', module.copyIn(manifest), manifest.length);
    return engine;
  }

  /** @param {WebAssembly.Module} game */
  constructor(game) {
    this.#game = game;
  }

  /** Whether a session or a replay still has a game at this address. @param {number} state */
  hasInstance(state) {
    return this.#instances.has(state);
  }

  /** @param {number} machine @param {number} memorySize */
  #open(machine, memorySize) {
    const pages = (memorySize >>> 0) / PAGE_BYTES;
    try {
      const memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
      const host = (/** @type {number} */ index) =>
        this.module.call('handle_import', machine, index);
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
    } catch (error) {
      // A trap happens on every peer, and has left its cause in the game's memory. Any other error,
      // such as an overflow of the browser's own stack, must not enter the state.
      if (error instanceof WebAssembly.RuntimeError) return false;
      throw error;
    }
  }

  /** @returns {import('./module.js').Functions} */
  #imports() {
    const instanceAt = (/** @type {number} */ machine) =>
      /** @type {Instance} */ (this.#instances.get(machine));
    return {
      open: (machine, memorySize) => this.#open(machine, memorySize),
      close: (machine) => this.#instances.delete(machine),
      enter: (machine, index) => this.#enter(instanceAt(machine), index),
      read: (machine, offset, address, size) =>
        this.module.bytes(address, size)
          .set(instanceAt(machine).bytes.subarray(offset, offset + size)),
      write: (machine, offset, address, size) =>
        instanceAt(machine).bytes.set(this.module.bytes(address, size), offset),
    };
  }
}
