// A running script, and a record of all that it was given, so that it can go to any earlier tick.
import { Vm } from '../pkg/bs.js';

/** @import { VmError } from '../pkg/bs.js' */

/**
 * @typedef {{ x: number, y: number, vx: number, vy: number }} Ship
 * @typedef {{ ships: Ship[], inputs: Record<string, number> }} Frame What one tick is given.
 * @typedef {{ message: string, line: number, col: number, text: string }} Fault
 */

export const [WIDTH, HEIGHT] = [384, 448];
export const TICKS_MAX = 3600;
const MARGIN = 48;
const KEYFRAME_TICKS = 30;
const KEYFRAME_BYTES_MAX = 64 << 20;
// A heavy script must not freeze the page: a seek stops where it has got to.
const SEEK_MS = 500;

/** Stand-ins, so that a pack's script runs here. */
export const PACK_BUILTINS = '(defn hp [:actor nil] 1) (defn enemies [] 0)';

export class Tape {
  vm = new Vm(1);
  /** @type {Frame[]} */
  frames = [];
  /** @type {Fault | undefined} The first run-time error. */
  fault;
  /** @type {Uint8Array[]} */
  #keyframes = [];

  get tick() {
    return this.vm.tickCount();
  }

  /**
   * Starts a script at tick 0 and keeps the frames, or changes nothing.
   * @param {string} source @returns {{ errors: VmError[], warnings: VmError[] }}
   */
  load(source) {
    const vm = new Vm(1);
    vm.setBounds(-MARGIN, -MARGIN, WIDTH + MARGIN, HEIGHT + MARGIN);
    vm.load(PACK_BUILTINS);
    const loaded = vm.load(source);
    const spawned = loaded.ok ? vm.spawn('main', WIDTH / 2, HEIGHT * 0.75) : loaded;
    (spawned.ok ? this.vm : vm).free();
    if (!spawned.ok) return { errors: spawned.errors, warnings: [] };
    this.vm = vm;
    this.fault = undefined;
    this.#keyframes = [vm.snapshotBytes()];
    return { errors: [], warnings: loaded.ok ? loaded.warnings : [] };
  }

  /** Forgets what lies ahead, so that the next tick is a new one. */
  cut() {
    this.frames.length = this.tick;
    this.#keyframes.splice(Math.floor(this.tick / KEYFRAME_TICKS) + 1);
  }

  /** @param {() => Frame} [live] Asked for a frame where the record has none. */
  step(live) {
    const frame = this.frames[this.tick] ?? live?.();
    if (!frame) return;
    this.frames[this.tick] = frame;
    for (const [name, value] of Object.entries(frame.inputs)) this.vm.setInput(name, value);
    this.vm.setTargets(frame.ships.flatMap(({ x, y, vx, vy }) => [x, y, vx, vy]));
    this.vm.tick();
    for (const event of this.vm.events()) if (event.type === 'error') this.fault ??= event;

    const keyframes = this.#keyframes;
    if (this.tick !== keyframes.length * KEYFRAME_TICKS) return;
    const bytes = keyframes.reduce((sum, each) => sum + each.length, 0);
    if (bytes < KEYFRAME_BYTES_MAX) keyframes.push(this.vm.snapshotBytes());
  }

  /** @param {number} tick */
  seek(tick) {
    const goal = Math.min(Math.max(tick, 0), this.frames.length);
    const index = Math.min(Math.floor(goal / KEYFRAME_TICKS), this.#keyframes.length - 1);
    if (index >= 0 && (goal < this.tick || index * KEYFRAME_TICKS > this.tick)) {
      this.vm.restoreBytes(this.#keyframes[index]);
    }
    const end = performance.now() + SEEK_MS;
    while (this.tick < goal && performance.now() < end) this.step();
  }
}
