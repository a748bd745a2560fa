/**
 * Loads the module, once: from beside this file, or from what is given.
 * @param {{ module_or_path?: InitInput | Promise<InitInput> } | InitInput} [options]
 * @returns {Promise<void>}
 */
export default function init(options?: {
    module_or_path?: InitInput | Promise<InitInput>;
} | InitInput): Promise<void>;
/** @returns {number} The simulation version, to store with replays. */
export function simVersion(): number;
/** @param {string} source @param {number} [width] @returns {FormatResult} */
export function format(source: string, width?: number): FormatResult;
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
export const Flag: Readonly<{
    Host: 1;
    Scripted: 2;
    CanHit: 4;
    Cancellable: 8;
}>;
export const LaserPhase: Readonly<{
    Warn: 0;
    Active: 1;
    Fade: 2;
}>;
export class Vm {
    /**
     * @param {number} [seed] An unsigned 32-bit integer.
     * @param {{ packLimits?: boolean }} [options] The lower limits of a script in a match.
     */
    constructor(seed?: number, { packLimits }?: {
        packLimits?: boolean;
    });
    /** Frees it now, rather than when it is collected. Any later use throws. */
    free(): void;
    /**
     * A failed load changes nothing.
     * @param {string} source
     * @param {{ name?: string, resolve?: Resolver }} [options]
     * @returns {LoadResult}
     */
    load(source: string, { name, resolve: imports }?: {
        name?: string;
        resolve?: Resolver;
    }): LoadResult;
    /**
     * Runs source at once, as an emitter at (x, y).
     * @param {string} source @param {number} [x] @param {number} [y]
     * @param {{ resolve?: Resolver }} [options]
     * @returns {EvalResult}
     */
    eval(source: string, x?: number, y?: number, { resolve: imports }?: {
        resolve?: Resolver;
    }): EvalResult;
    /** @returns {{ name: string, arity: number }[]} The functions that have been loaded. */
    names(): {
        name: string;
        arity: number;
    }[];
    /**
     * The script starts on the next tick.
     * @param {string} name @param {number} x @param {number} y
     * @param {ArrayLike<number>} [args] @param {string} [kind]
     * @returns {SpawnResult}
     */
    spawn(name: string, x: number, y: number, args?: ArrayLike<number>, kind?: string): SpawnResult;
    /** @param {number} id @param {number} x @param {number} y @returns {boolean} False if gone. */
    setPosition(id: number, x: number, y: number): boolean;
    /** @param {number} id @returns {boolean} False if it was gone. */
    kill(id: number): boolean;
    /** @param {string[]} [tags] None means every cancellable shot. @returns {number} How many. */
    cancel(tags?: string[]): number;
    /** Removes every actor, with no events. */
    clear(): void;
    /** @param {number} minX @param {number} minY @param {number} maxX @param {number} maxY */
    setBounds(minX: number, minY: number, maxX: number, maxY: number): void;
    clearBounds(): void;
    /** @param {string} name @param {number} value */
    setInput(name: string, value: number): void;
    /** @param {string} name */
    clearInput(name: string): void;
    /**
     * For tools: notes each `(input 'name default)` that a script evaluates from now on. The Vm then
     * lasts until `free`.
     * @returns {Map<string, number>} By name, the first default since the caller last cleared the
     *   map; NaN if that was not a number.
     */
    watchInputs(): Map<string, number>;
    /** @param {number} x @param {number} y @param {number} [vx] @param {number} [vy] */
    setTarget(x: number, y: number, vx?: number, vy?: number): void;
    /** @param {ArrayLike<number>} targets x, y, vx and vy for each. */
    setTargets(targets: ArrayLike<number>): void;
    clearTargets(): void;
    /** @param {number} beatsPerMinute @param {number} [startTick] */
    setBeat(beatsPerMinute: number, startTick?: number): void;
    clearBeat(): void;
    tick(): void;
    /** @returns {number} */
    tickCount(): number;
    /** @returns {Bullets} Views with no copy, valid until the next call into any Vm. */
    bullets(): Bullets;
    /** @returns {Lasers} As for `bullets`. */
    lasers(): Lasers;
    /** @param {number} kind @returns {string} '' if there is no such kind. */
    kindName(kind: number): string;
    /** @returns {string[]} By bit. */
    tagNames(): string[];
    /** @param {boolean} on */
    setSpawnEvents(on: boolean): void;
    /** @returns {VmEvent[]} Oldest first. The queue is left empty. */
    events(): VmEvent[];
    /** Empties the queue without reading it. */
    clearEvents(): void;
    /** @returns {Vm} A copy that shares the compiled code. */
    snapshot(): Vm;
    /** @returns {Uint8Array} */
    snapshotBytes(): Uint8Array;
    /** @param {Uint8Array} bytes @returns {RestoreResult} */
    restoreBytes(bytes: Uint8Array): RestoreResult;
    /** @returns {string} 16 hex digits. */
    stateHash(): string;
    /**
     * The dodge bot: the velocity for a ship's next tick. No state changes.
     * @param {{ x: number, y: number, radius?: number, speed?: number, width?: number,
     *   height?: number, goalX?: number, goalY?: number, bulletRadius?: number }} ship
     * @returns {{ vx: number, vy: number }}
     */
    dodge({ x, y, radius, speed, width, height, ...rest }: {
        x: number;
        y: number;
        radius?: number;
        speed?: number;
        width?: number;
        height?: number;
        goalX?: number;
        goalY?: number;
        bulletRadius?: number;
    }): {
        vx: number;
        vy: number;
    };
    [Symbol.dispose](): void;
    #private;
}
/**
 * `text` has the source line and a caret.
 */
export type VmError = {
    message: string;
    line: number;
    col: number;
    length: number;
    file: string;
    text: string;
};
export type Failure = {
    ok: false;
    errors: VmError[];
};
export type LoadResult = {
    ok: true;
    names: string[];
    warnings: VmError[];
} | Failure;
export type SpawnResult = {
    ok: true;
    id: number;
} | Failure;
export type RestoreResult = {
    ok: true;
} | Failure;
export type FormatResult = {
    ok: true;
    text: string;
} | Failure;
export type EvalResult = {
    ok: true;
    kind: "defined";
    names: string[];
} | {
    ok: true;
    kind: "value";
    value: string;
} | {
    ok: true;
    kind: "running";
    actor: number;
} | Failure;
/**
 * Gives the text of an import. The path is the file's name.
 */
export type Resolver = (path: string, importer: string) => string | undefined;
export type Placed = {
    id: number;
    x: number;
    y: number;
};
export type DespawnReason = "culled" | "vanished" | "killed" | "finished" | "expired";
export type VmEvent = {
    type: "dropped";
    count: number;
} | (Placed & {
    type: "spawned" | "cancelled";
    kind: string;
}) | (Placed & {
    type: "despawned";
    kind: string;
    reason: DespawnReason;
}) | (Placed & {
    type: "emit";
    name: string;
    value?: number;
}) | (Placed & {
    type: "error";
    message: string;
    line: number;
    col: number;
    file: string;
    text: string;
});
export type Bullets = {
    count: number;
    id: Uint32Array;
    x: Float32Array;
    y: Float32Array;
    heading: Float32Array;
    speed: Float32Array;
    age: Uint32Array;
    kind: Uint16Array;
    flags: Uint8Array;
    delay: Uint16Array;
    tags: BigUint64Array;
    vx: Float32Array;
    vy: Float32Array;
};
export type Lasers = {
    count: number;
    id: Uint32Array;
    kind: Uint16Array;
    width: Float32Array;
    phase: Uint8Array;
    progress: Float32Array;
    flags: Uint8Array;
    tags: BigUint64Array;
    pointsStart: Uint32Array;
    pointsLen: Uint32Array;
    points: Float32Array;
};
export type InitInput = string | URL | Request | Response | BufferSource | WebAssembly.Module;
