// A running script, with a record of where the ships were, so that it can go to any tick.
//
// A tick depends on the script, the settings and the record, and on nothing else. Keyframes only
// save time: a change to any of the three drops those that came after it.
import { Vm } from '../pkg/bs.js';
import { HEIGHT, MARGIN, WIDTH } from './geometry.js';
import { firstDifference, literalDefaults } from './inputs.js';

/** @import { Input, Settings } from './inputs.js' */

/**
 * @typedef {{ x: number, y: number, vx: number, vy: number }} Ship
 * @typedef {{ message: string, line: number, col: number, length?: number, text: string }} Problem
 * @typedef {{ source: string, errors: Problem[], warnings: Problem[] }} Verdict
 * @typedef {Problem & { tick: number }} Fault A run-time error, with the tick of its first time.
 * @typedef {{ tick: number, state: Uint8Array, faults: Fault[] }} Keyframe
 */

const KEYFRAME_TICKS = 30;
const KEYFRAMES_MAX = 256;
const KEYFRAME_BYTES_MAX = 64 << 20;
// An input counts as polled if it was read again within this long.
const POLL_TICKS = 60;
const FAULTS_MAX = 20;

// Stand-ins, so that a pack's script runs here.
const PACK_BUILTINS = '(defn hp [:actor nil] 1) (defn enemies [] 0)';

/**
 * A VM at tick 0, with `main` spawned.
 * @param {string | undefined} source @param {Settings} settings
 */
function launch(source, settings) {
  const vm = new Vm(1, { packLimits: true });
  const defaults = vm.watchInputs();
  vm.setBounds(-MARGIN, -MARGIN, WIDTH + MARGIN, HEIGHT + MARGIN);
  for (const [name, { changes: [first] }] of settings) {
    if (first.tick === 0) vm.setInput(name, first.value);
  }
  if (source === undefined) return { vm, defaults, errors: [], warnings: [] };
  vm.load(PACK_BUILTINS);
  const loaded = vm.load(source);
  const spawned = loaded.ok ? vm.spawn('main', WIDTH / 2, HEIGHT * 0.75) : loaded;
  const errors = spawned.ok ? [] : spawned.errors;
  return { vm, defaults, errors, warnings: loaded.ok ? loaded.warnings : [] };
}

/** What the compiler says of a script. @param {string} source @returns {Verdict} */
export function judge(source) {
  const { vm, errors, warnings } = launch(source, new Map());
  vm.free();
  return { source, errors, warnings };
}

export class Tape {
  /** Undefined for an empty field. @type {string | undefined} */
  source = undefined;
  /** @type {Ship[][]} For each tick that has run. */
  record = [];
  /** @type {Fault[]} One for each place that has failed so far. It is replaced, never changed. */
  faults = [];

  /** @type {Settings} */
  #settings = new Map();
  #launched = launch(this.source, this.#settings);
  /** @type {Keyframe[]} In order of tick. The first is of tick 0. */
  #keyframes = [];
  /** @type {Map<string, number>} */
  #literalDefaults = new Map();
  /** @type {Map<string, { fallback: number, firstTick: number, lastTick: number }>} */
  #reads = new Map();

  constructor() {
    this.#keepKeyframe();
  }

  get vm() {
    return this.#launched.vm;
  }

  get tick() {
    return this.vm.tickCount();
  }

  /** @returns {Ship[]} As the last tick had them. */
  get ships() {
    return this.record[this.tick - 1] ?? [];
  }

  /** @returns {Input[]} */
  get inputs() {
    const names = new Set([...this.#literalDefaults.keys(), ...this.#reads.keys()]);
    return [...names].map((name) => {
      const { fallback = 0, firstTick = 0, lastTick = 0 } = this.#reads.get(name) ?? {};
      const polled = lastTick > firstTick && this.tick - lastTick <= POLL_TICKS;
      return { name, fallback: this.#literalDefaults.get(name) ?? fallback, polled };
    });
  }

  /** Takes a script that loads, and keeps the record. @param {string | undefined} source */
  load(source) {
    if (source === this.source) return;
    this.source = source;
    this.#literalDefaults = literalDefaults(source ?? '');
    this.#reads.clear();
    this.#relaunch();
  }

  /** @param {Settings} settings */
  configure(settings) {
    const first = firstDifference(this.#settings, settings);
    this.#settings = settings;
    // A `def` reads its inputs as the script loads.
    if (first === 0) this.#relaunch();
    else this.#forgetAfter(first);
  }

  /** Erases the record from a tick on. @param {number} tick */
  cut(tick) {
    this.record.splice(tick);
    this.#forgetAfter(tick);
  }

  /**
   * Runs towards a tick, and returns whether it got there before the deadline.
   * @param {number} goal @param {number} deadline As `performance.now` counts.
   * @param {() => Ship[]} steer Gives the ships of a tick that is not on record.
   */
  seek(goal, deadline, steer) {
    const nearest = this.#keyframeBefore(goal);
    if (goal < this.tick || nearest.tick > this.tick) this.#restore(nearest);
    while (this.tick < goal) {
      this.record[this.tick] ??= steer();
      this.#step();
      if (performance.now() > deadline) break;
    }
    return this.tick === goal;
  }

  #relaunch() {
    this.vm.free();
    this.#launched = launch(this.source, this.#settings);
    this.faults = [];
    this.#noteFaults(this.#launched.errors, 0);
    this.#noteReads(0);
    this.#keyframes = [];
    this.#keepKeyframe();
  }

  #step() {
    const { vm, tick } = this;
    for (const [name, { changes }] of this.#settings) {
      const change = changes.find((each) => each.tick === tick);
      if (change && tick > 0) vm.setInput(name, change.value);
    }
    vm.setTargets(this.record[tick].flatMap(({ x, y, vx, vy }) => [x, y, vx, vy]));
    vm.tick();
    this.#noteReads(tick);
    this.#noteFaults(vm.events().filter((event) => event.type === 'error'), this.tick);
    if (this.tick % KEYFRAME_TICKS === 0) this.#keepKeyframe();
  }

  /** @param {Problem[]} errors @param {number} tick */
  #noteFaults(errors, tick) {
    for (const error of errors) {
      const isKnown = this.faults.some(({ line, col }) => line === error.line && col === error.col);
      if (isKnown || this.faults.length === FAULTS_MAX) continue;
      this.faults = [...this.faults, { ...error, tick }];
    }
  }

  /** @param {number} tick */
  #noteReads(tick) {
    const { defaults } = this.#launched;
    for (const [name, given] of defaults) {
      const known = this.#reads.get(name);
      const fallback = Number.isNaN(given) ? 0 : given;
      if (known && known.firstTick < tick) known.lastTick = tick;
      else this.#reads.set(name, { fallback, firstTick: tick, lastTick: tick });
    }
    defaults.clear();
  }

  // ---- Keyframes ----

  /** @param {number} tick */
  #keyframeBefore(tick) {
    return this.#keyframes.reduce((best, each) => (each.tick <= tick ? each : best));
  }

  /** @param {Keyframe} keyframe */
  #restore({ state, faults }) {
    const restored = this.vm.restoreBytes(state);
    if (!restored.ok) throw new Error(restored.errors[0].message);
    this.faults = faults;
  }

  /** @param {number} tick */
  #forgetAfter(tick) {
    this.#keyframes = this.#keyframes.filter((each) => each.tick <= tick);
    if (this.tick > tick) this.#restore(this.#keyframeBefore(tick));
  }

  #keepKeyframe() {
    const { tick, faults } = this;
    const keyframes = this.#keyframes;
    if (keyframes.some((each) => each.tick === tick)) return;
    keyframes.push({ tick, state: this.vm.snapshotBytes(), faults });
    keyframes.sort((one, other) => one.tick - other.tick);
    const bytes = () => keyframes.reduce((sum, each) => sum + each.state.length, 0);
    while (keyframes.length > KEYFRAMES_MAX || bytes() > KEYFRAME_BYTES_MAX) {
      if (keyframes.length <= 2) return;
      this.#dropKeyframe();
    }
  }

  // Drops the one that leaves the least gap for its distance. So keyframes stay dense near the tick
  // on show, and no part of a long run is without them.
  #dropKeyframe() {
    const { tick } = this;
    const keyframes = this.#keyframes;
    const costs = keyframes.slice(1, -1).map((each, before) =>
      (keyframes[before + 2].tick - keyframes[before].tick) / (Math.abs(each.tick - tick) + 1));
    keyframes.splice(1 + costs.indexOf(Math.min(...costs)), 1);
  }
}
