// A replay of volley/replay.h.
import { readEvent, readReplayStatus } from './values.js';

/** @import { Module } from './module.js' */
/** @import * as api from './volley-web.d.ts' */

/** @implements {api.Replay} */
export class Replay {
  /** Of the volley_replay; 0 once it is closed. */
  address = 0;

  #module;
  #listener;
  /** Those of the step that is running. @type {api.GameEvent[]} */
  #events = [];

  /** @param {Module} module @param {Uint8Array} bytes */
  constructor(module, bytes) {
    this.#module = module;
    this.address = module.lend([bytes], (copy) =>
      module.require('replay_open', copy, bytes.length));
    this.#listener = module.listen({
      /** @param {Parameters<typeof readEvent>} values */
      event: (...values) => this.#events.push(readEvent(...values)),
    });
  }

  get #openAddress() {
    if (!this.address) throw new Error('the replay is closed');
    return this.address;
  }

  // The game's own C may move the replay too, so nothing of it is kept here.
  get status() {
    return readReplayStatus(this.#module.read('replay_status', this.#openAddress));
  }

  get state() {
    return this.#module.call('replay_game', this.#openAddress);
  }

  step() {
    this.#events = [];
    this.#module.require('replay_step', this.#openAddress, this.#listener);
    const { tick } = this.status;
    return this.#events.map((event) => ({ ...event, tick }));
  }

  /** @param {number} tick */
  seek(tick) {
    const { tickCount } = this.status;
    if (!Number.isInteger(tick) || tick < 0 || tick > tickCount) {
      throw new RangeError(`the replay has the ticks from 0 to ${tickCount}, and not ${tick}`);
    }
    this.#module.require('replay_seek', this.#openAddress, tick);
  }

  save() {
    return this.#module.requireBytes('replay_save', this.#openAddress);
  }

  close() {
    if (this.address && !this.#module.crash) this.#module.call('replay_close', this.address);
    this.#module.forget(this.#listener);
    this.address = 0;
  }
}
