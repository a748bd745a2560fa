// The bs pattern VM for JavaScript: calls the C API in bs_bg.wasm, and reads its structs by the
// offsets that they have in wasm32.

/**
 * @typedef {{ message: string, line: number, col: number, length: number, file: string,
 *   text: string }} VmError `text` has the source line and a caret.
 * @typedef {{ ok: false, errors: VmError[] }} Failure
 * @typedef {{ ok: true, names: string[], warnings: VmError[] } | Failure} LoadResult
 * @typedef {{ ok: true, id: number } | Failure} SpawnResult
 * @typedef {{ ok: true } | Failure} RestoreResult
 * @typedef {{ ok: true, text: string } | Failure} FormatResult
 * @typedef {{ ok: true, kind: 'defined', names: string[] }
 *   | { ok: true, kind: 'value', value: string }
 *   | { ok: true, kind: 'running', actor: number } | Failure} EvalResult
 * @typedef {(path: string, importer: string) => string | undefined} Resolver
 *   Gives the text of an import. The path is the file's name.
 * @typedef {{ id: number, x: number, y: number }} Placed
 * @typedef {'culled' | 'vanished' | 'killed' | 'finished' | 'expired'} DespawnReason
 * @typedef {{ type: 'dropped', count: number }
 *   | Placed & { type: 'spawned' | 'cancelled', kind: string }
 *   | Placed & { type: 'despawned', kind: string, reason: DespawnReason }
 *   | Placed & { type: 'emit', name: string, value?: number }
 *   | Placed & { type: 'error', message: string, line: number, col: number, file: string,
 *       text: string }} VmEvent
 * @typedef {{ count: number, id: Uint32Array, x: Float32Array, y: Float32Array,
 *   heading: Float32Array, speed: Float32Array, age: Uint32Array, kind: Uint16Array,
 *   flags: Uint8Array, delay: Uint16Array, tags: BigUint64Array, vx: Float32Array,
 *   vy: Float32Array }} Bullets
 * @typedef {{ count: number, id: Uint32Array, kind: Uint16Array, width: Float32Array,
 *   phase: Uint8Array, progress: Float32Array, flags: Uint8Array, tags: BigUint64Array,
 *   pointsStart: Uint32Array, pointsLen: Uint32Array, points: Float32Array }} Lasers
 * @typedef {string | URL | Request | Response | BufferSource | WebAssembly.Module} InitInput
 */

export const Flag = Object.freeze({ Host: 1, Scripted: 2, CanHit: 4, Cancellable: 8 });
export const LaserPhase = Object.freeze({ Warn: 0, Active: 1, Fade: 2 });

const OK = 0;
const INVALID = 2;
const NUL_TERMINATED = -1;
const ERROR_BYTES = 28;
const EVENT_BYTES = 56;
const RESULT_BYTES = 256;
/** @type {DespawnReason[]} */
const REASONS = ['culled', 'vanished', 'killed', 'finished', 'expired'];

// ---- The module and its memory ----

/** @type {Record<string, Function>} */
let c;
/** @type {WebAssembly.Memory} */
let memory;
/** @type {Promise<void> | undefined} */
let starting;
/** Room for a struct that C fills in. */
let result = 0;
/** @type {number[]} Arguments of the call in progress. */
const lent = [];
/** @type {Resolver | undefined} */
let resolver;
/** @type {unknown[]} What the resolver threw, which must not unwind through C. */
const thrown = [];
/** @type {Map<number, (name: number, fallback: number) => void>} By the address of the VM. */
const inputWatchers = new Map();

/** @param {number} at @param {number} count */
const words = (at, count) => new Uint32Array(memory.buffer, at >>> 0, count);

/** @param {number} at */
function readText(at) {
  const bytes = new Uint8Array(memory.buffer, at >>> 0);
  return at ? new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0))) : '';
}

/** @param {number} size */
function borrow(size) {
  const at = c.memory_allocate(size) >>> 0;
  if (!at) throw new RangeError('out of memory');
  lent.push(at);
  return at;
}

/**
 * Copies an argument into the module, with a NUL after it.
 * @param {string | ArrayBufferView} value
 * @returns {[number, number]} Its address and size.
 */
function lend(value) {
  const view = typeof value === 'string' ? new TextEncoder().encode(value) : value;
  // The input may be a view of the module's own memory, which borrowing can move.
  const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice();
  const at = borrow(bytes.length + 1);
  const target = new Uint8Array(memory.buffer, at, bytes.length + 1);
  target.set(bytes);
  target[bytes.length] = 0;
  return [at, bytes.length];
}

/** @template T @param {() => T} call @returns {T} */
function lending(call) {
  if (!c) throw new Error('await init() first');
  const kept = lent.length;
  try {
    return call();
  } finally {
    for (const at of lent.splice(kept)) c.memory_free(at);
  }
}

/** @param {number} path @param {number} importer @param {number} source */
function resolve(path, importer, source) {
  try {
    const text = resolver?.(readText(path), readText(importer));
    if (typeof text !== 'string') return false;
    const given = lend(text);
    words(source + 4, 2).set(given);
    return true;
  } catch (error) {
    thrown.push(error);
    return false;
  }
}

/** @param {number} vm @param {number} name @param {number} fallback */
function inputRead(vm, name, fallback) {
  inputWatchers.get(vm)?.(name, fallback);
}

/** @param {InitInput | Promise<InitInput>} input */
async function start(input) {
  let from = await input;
  if (from instanceof URL && from.protocol === 'file:') {
    const files = 'node:fs/promises';
    from = await (await import(files)).readFile(from);
  } else if (typeof from === 'string' || from instanceof URL || from instanceof Request) {
    from = await fetch(from);
  }
  if (from instanceof Response) {
    if (!from.ok) throw new Error(`cannot fetch ${from.url}: status ${from.status}`);
    from = await from.arrayBuffer();
  }
  const module = from instanceof WebAssembly.Module ? from
    : await WebAssembly.compile(/** @type {BufferSource} */ (from));
  const { exports } = await WebAssembly.instantiate(module, { host: { resolve, inputRead } });
  memory = /** @type {WebAssembly.Memory} */ (exports.memory);
  c = /** @type {Record<string, Function>} */ (exports);
  c._initialize();
  result = c.memory_allocate(RESULT_BYTES);
}

/**
 * Loads the module, once: from beside this file, or from what is given.
 * @param {{ module_or_path?: InitInput | Promise<InitInput> } | InitInput} [options]
 * @returns {Promise<void>}
 */
export default function init(options) {
  const named = options && Object.getPrototypeOf(options) === Object.prototype;
  const input = named ? /** @type {any} */ (options).module_or_path : options;
  starting ??= start(input ?? new URL('bs_bg.wasm', import.meta.url)).catch((error) => {
    starting = undefined;
    throw error;
  });
  return starting;
}

// ---- Functions ----

/** @returns {number} The simulation version, to store with replays. */
export function simVersion() {
  return lending(() => c.bs_sim_version());
}

/** @param {string} source @param {number} [width] @returns {FormatResult} */
export function format(source, width = 0) {
  const status = lending(() => c.bs_format(...lend(source), width, result));
  const [at, , line, col] = words(result, 4);
  const text = readText(status === OK ? at : result + 16);
  c.bs_formatted_free(result);
  if (status === OK) return { ok: true, text };
  return { ok: false, errors: [{ message: text, line, col, length: 1, file: '', text }] };
}

/** @param {Function} list @param {number} vm @returns {VmError[]} */
function readErrors(list, vm) {
  const first = list(vm, result);
  return Array.from({ length: words(result, 1)[0] }, (_, i) => {
    const [message, line, col, file, , text, length] = words(first + i * ERROR_BYTES, 7);
    const texts = { message: readText(message), file: readText(file), text: readText(text) };
    return { ...texts, line, col, length };
  });
}

/** @param {number} at @param {(symbol: number) => string} nameOf @returns {VmEvent} */
function readEvent(at, nameOf) {
  const [type, reason, , hasValue] = new Uint8Array(memory.buffer, at, 4);
  const [, id, , , symbol, line, col, , , , message, file, text] = words(at, 13);
  const [x, y] = new Float32Array(memory.buffer, at + 8, 2);
  const name = nameOf(symbol);
  switch (type) {
    case 0: return { type: 'spawned', id, x, y, kind: name };
    case 1: return { type: 'despawned', id, x, y, kind: name, reason: REASONS[reason] };
    case 2: return { type: 'cancelled', id, x, y, kind: name };
    case 3: {
      const [value] = new Float64Array(memory.buffer, at + 32, 1);
      return { type: 'emit', id, x, y, name, ...(hasValue ? { value } : {}) };
    }
    default: {
      const texts = { message: readText(message), file: readText(file), text: readText(text) };
      return { type: 'error', id, x, y, line, col, ...texts };
    }
  }
}

// ---- The VM ----

const forgotten = new FinalizationRegistry((/** @type {number} */ at) => c.bs_vm_free(at));

/** Set while `snapshot` makes a Vm round a copy. */
let adopted = 0;

export class Vm {
  #at = 0;
  /** @type {string[]} */
  #names = [];

  /**
   * @param {number} [seed] An unsigned 32-bit integer.
   * @param {{ packLimits?: boolean }} [options] The lower limits of a script in a match.
   */
  constructor(seed = 0, { packLimits = false } = {}) {
    this.#at = adopted || lending(() => c.vm_new(seed, packLimits));
    adopted = 0;
    if (!this.#at) throw new RangeError('out of memory');
    forgotten.register(this, this.#at, this);
  }

  get #vm() {
    if (!this.#at) throw new Error('this Vm has been freed');
    return this.#at;
  }

  /** @param {number} status @returns {Failure} */
  #failure(status) {
    const errors = readErrors(c.bs_errors, this.#vm);
    const message = 'an argument is not finite, is out of range, or is too long';
    const invalid = { message, line: 0, col: 0, length: 0, file: '', text: message };
    return { ok: false, errors: status === INVALID ? [invalid] : errors };
  }

  /** @param {number} status */
  #must(status) {
    if (status !== OK) throw new RangeError(this.#failure(status).errors[0].message);
  }

  /** @param {Function} nameAt @returns {string[]} */
  #list(nameAt) {
    const names = [];
    for (let at; (at = nameAt(this.#vm, names.length)); ) names.push(readText(at));
    return names;
  }

  /** @param {Resolver | undefined} imports @param {() => number} call */
  #compile(imports, call) {
    resolver = imports;
    const status = lending(call);
    if (thrown.length > 0) throw thrown.splice(0)[0];
    return status;
  }

  /** Frees it now, rather than when it is collected. Any later use throws. */
  free() {
    forgotten.unregister(this);
    inputWatchers.delete(this.#at);
    c.bs_vm_free(this.#at);
    this.#at = 0;
  }

  [Symbol.dispose]() {
    this.free();
  }

  /**
   * A failed load changes nothing.
   * @param {string} source
   * @param {{ name?: string, resolve?: Resolver }} [options]
   * @returns {LoadResult}
   */
  load(source, { name = '', resolve: imports } = {}) {
    const call = () => c.bs_load_named(this.#vm, ...lend(name), ...lend(source));
    const status = this.#compile(imports, call);
    if (status !== OK) return this.#failure(status);
    const warnings = readErrors(c.bs_warnings, this.#vm);
    return { ok: true, names: this.#list(c.bs_defined_name), warnings };
  }

  /**
   * Runs source at once, as an emitter at (x, y).
   * @param {string} source @param {number} [x] @param {number} [y]
   * @param {{ resolve?: Resolver }} [options]
   * @returns {EvalResult}
   */
  eval(source, x = 0, y = 0, { resolve: imports } = {}) {
    const status = this.#compile(imports, () => c.bs_eval(this.#vm, ...lend(source), x, y, result));
    if (status !== OK) return this.#failure(status);
    const [kind, value, actor] = words(result, 3);
    if (kind === 0) return { ok: true, kind: 'defined', names: this.#list(c.bs_defined_name) };
    if (kind === 1) return { ok: true, kind: 'value', value: readText(value) };
    return { ok: true, kind: 'running', actor };
  }

  /** @returns {{ name: string, arity: number }[]} The functions that have been loaded. */
  names() {
    const found = [];
    for (let i = 0; c.bs_function_at(this.#vm, i, result); i++) {
      const [name, , , , , arity, flags] = words(result, 7);
      if (!(flags & 0xff)) found.push({ name: readText(name), arity });
    }
    return found;
  }

  /**
   * The script starts on the next tick.
   * @param {string} name @param {number} x @param {number} y
   * @param {ArrayLike<number>} [args] @param {string} [kind]
   * @returns {SpawnResult}
   */
  spawn(name, x, y, args = [], kind = 'emitter') {
    const status = lending(() => {
      const [numbers] = lend(Float64Array.from(args));
      const rest = [numbers, args.length, ...lend(kind), result];
      return c.bs_spawn(this.#vm, ...lend(name), x, y, ...rest);
    });
    return status === OK ? { ok: true, id: words(result, 1)[0] } : this.#failure(status);
  }

  /** @param {number} id @param {number} x @param {number} y @returns {boolean} False if gone. */
  setPosition(id, x, y) {
    return Boolean(c.bs_set_position(this.#vm, id, x, y));
  }

  /** @param {number} id @returns {boolean} False if it was gone. */
  kill(id) {
    return Boolean(c.bs_kill(this.#vm, id));
  }

  /** @param {string[]} [tags] None means every cancellable shot. @returns {number} How many. */
  cancel(tags = []) {
    return lending(() => {
      const [names] = lend(Uint32Array.from(tags, (tag) => lend(tag)[0]));
      return c.bs_cancel(this.#vm, names, 0, tags.length);
    });
  }

  /** Removes every actor, with no events. */
  clear() {
    c.bs_clear(this.#vm);
  }

  /** @param {number} minX @param {number} minY @param {number} maxX @param {number} maxY */
  setBounds(minX, minY, maxX, maxY) {
    this.#must(c.bs_set_bounds(this.#vm, minX, minY, maxX, maxY));
  }

  clearBounds() {
    c.bs_clear_bounds(this.#vm);
  }

  /** @param {string} name @param {number} value */
  setInput(name, value) {
    this.#must(lending(() => c.bs_set_input(this.#vm, ...lend(name), value)));
  }

  /** @param {string} name */
  clearInput(name) {
    this.#must(lending(() => c.bs_clear_input(this.#vm, lend(name)[0], NUL_TERMINATED)));
  }

  /**
   * For tools: notes each `(input 'name default)` that a script evaluates from now on. The Vm then
   * lasts until `free`.
   * @returns {Map<string, number>} By name, the first default since the caller last cleared the
   *   map; NaN if that was not a number.
   */
  watchInputs() {
    const defaults = new Map();
    inputWatchers.set(this.#vm, (symbol, fallback) => {
      const name = this.kindName(symbol);
      if (!defaults.has(name)) defaults.set(name, fallback);
    });
    c.vm_watch_inputs(this.#vm);
    return defaults;
  }

  /** @param {number} x @param {number} y @param {number} [vx] @param {number} [vy] */
  setTarget(x, y, vx = 0, vy = 0) {
    this.setTargets([x, y, vx, vy]);
  }

  /** @param {ArrayLike<number>} targets x, y, vx and vy for each. */
  setTargets(targets) {
    if (targets.length % 4 !== 0) throw new RangeError('each target is four numbers');
    const numbers = Float64Array.from(targets);
    this.#must(lending(() => c.bs_set_targets(this.#vm, lend(numbers)[0], targets.length / 4)));
  }

  clearTargets() {
    this.setTargets([]);
  }

  /** @param {number} beatsPerMinute @param {number} [startTick] */
  setBeat(beatsPerMinute, startTick = 0) {
    this.#must(c.bs_set_beat(this.#vm, beatsPerMinute, Number(startTick)));
  }

  clearBeat() {
    c.bs_clear_beat(this.#vm);
  }

  tick() {
    this.#must(c.bs_tick(this.#vm));
  }

  /** @returns {number} */
  tickCount() {
    return Number(c.bs_tick_count(this.#vm));
  }

  /** @returns {Bullets} Views with no copy, valid until the next call into any Vm. */
  bullets() {
    c.bs_bullets(result, this.#vm);
    const [count, id, x, y, heading, speed, age, kind, flags, delay, tags, vx, vy] =
      words(result, 13);
    const { buffer } = memory;
    const floats = (/** @type {number} */ at) => new Float32Array(buffer, at, count);
    return {
      count, id: words(id, count), x: floats(x), y: floats(y), vx: floats(vx), vy: floats(vy),
      heading: floats(heading), speed: floats(speed), age: words(age, count),
      kind: new Uint16Array(buffer, kind, count), flags: new Uint8Array(buffer, flags, count),
      delay: new Uint16Array(buffer, delay, count), tags: new BigUint64Array(buffer, tags, count),
    };
  }

  /** @returns {Lasers} As for `bullets`. */
  lasers() {
    c.bs_lasers(result, this.#vm);
    const [count, id, kind, width, phase, progress, flags, tags, start, length, points, pairs] =
      words(result, 12);
    const { buffer } = memory;
    return {
      count, id: words(id, count), kind: new Uint16Array(buffer, kind, count),
      width: new Float32Array(buffer, width, count), phase: new Uint8Array(buffer, phase, count),
      progress: new Float32Array(buffer, progress, count),
      flags: new Uint8Array(buffer, flags, count), tags: new BigUint64Array(buffer, tags, count),
      pointsStart: words(start, count), pointsLen: words(length, count),
      points: new Float32Array(buffer, points, 2 * pairs),
    };
  }

  /** @param {number} kind @returns {string} '' if there is no such kind. */
  kindName(kind) {
    const vm = this.#vm;
    return (this.#names[kind] ||= readText(c.bs_symbol_name(vm, kind)));
  }

  /** @returns {string[]} By bit. */
  tagNames() {
    return this.#list(c.bs_tag_name);
  }

  /** @param {boolean} on */
  setSpawnEvents(on) {
    c.bs_set_spawn_events(this.#vm, on ? 1 : 0);
  }

  /** @returns {VmEvent[]} Oldest first. The queue is left empty. */
  events() {
    c.bs_events(result, this.#vm);
    const [count, first, dropped] = words(result, 3);
    /** @type {VmEvent[]} */
    const events = dropped > 0 ? [{ type: 'dropped', count: dropped }] : [];
    const nameOf = (/** @type {number} */ symbol) => this.kindName(symbol);
    for (let i = 0; i < count; i++) events.push(readEvent(first + i * EVENT_BYTES, nameOf));
    this.clearEvents();
    return events;
  }

  /** Empties the queue without reading it. */
  clearEvents() {
    c.bs_clear_events(this.#vm);
  }

  /** @returns {Vm} A copy that shares the compiled code. */
  snapshot() {
    adopted = c.bs_clone(this.#vm);
    if (!adopted) throw new RangeError('out of memory');
    return new Vm();
  }

  /** @returns {Uint8Array} */
  snapshotBytes() {
    return lending(() => {
      const size = c.bs_snapshot_size(this.#vm);
      const at = borrow(size);
      c.bs_write_snapshot(this.#vm, at, size);
      return new Uint8Array(memory.buffer, at, size).slice();
    });
  }

  /** @param {Uint8Array} bytes @returns {RestoreResult} */
  restoreBytes(bytes) {
    const status = lending(() => c.bs_restore(this.#vm, ...lend(bytes)));
    return status === OK ? { ok: true } : this.#failure(status);
  }

  /** @returns {string} 16 hex digits. */
  stateHash() {
    return BigInt.asUintN(64, c.bs_state_hash(this.#vm)).toString(16).padStart(16, '0');
  }

  /**
   * The dodge bot: the velocity for a ship's next tick. No state changes.
   * @param {{ x: number, y: number, radius?: number, speed?: number, width?: number,
   *   height?: number, goalX?: number, goalY?: number, bulletRadius?: number }} ship
   * @returns {{ vx: number, vy: number }}
   */
  dodge({ x, y, radius = 2.5, speed = 4, width = 384, height = 448, ...rest }) {
    const { goalX = width / 2, goalY = height / 6, bulletRadius = 4 } = rest;
    const ship = Float32Array.of(x, y, radius, speed, width, height, goalX, goalY, bulletRadius);
    lending(() => c.vm_dodge(this.#vm, lend(ship)[0], result));
    const [vx, vy] = new Float32Array(memory.buffer, result, 2);
    return { vx, vy };
  }
}
