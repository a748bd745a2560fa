// Calls a sandboxed game's exports, and reads and writes its memory, as volley/sandbox.h does.
import { parseExact, stringifyExact } from './json.js';
import { toBytes } from './values.js';

/** @import { Engine } from './engine.js' */
/** @import * as api from './volley-web.d.ts' */

/** The layout of a `volley_value`. */
const [VALUE_BYTES, INTEGER, REAL] = [16, 0, 8];

/** A text is read in aligned pieces, so that none reaches past the end of the game's memory. */
const TEXT_PIECE_BYTES = 256;

/** @param {number} value @param {string} name */
function toUnsigned(value, name) {
  if (Number.isInteger(value) && value >= 0 && value < 2 ** 31) return value;
  throw new RangeError(`${name} must be a whole number from 0, not ${String(value)}`);
}

/** Leaves room for the result after them. @param {api.Argument[]} values */
function encodeArguments(values) {
  const encoded = new DataView(new ArrayBuffer(VALUE_BYTES * (values.length + 1)));
  values.forEach((value, index) => {
    const at = VALUE_BYTES * index;
    if (typeof value === 'bigint' || typeof value === 'boolean' || Number.isSafeInteger(value)) {
      encoded.setBigInt64(at + INTEGER, BigInt(value), true);
    } else if (typeof value === 'number') {
      encoded.setFloat64(at + REAL, value, true);
    } else {
      throw new TypeError(`argument ${index + 1} must be a number, not ${String(value)}`);
    }
  });
  return new Uint8Array(encoded.buffer);
}

/** @implements {api.Sandbox} */
export class Sandbox {
  #engine;
  #module;
  #state;

  /** @param {Engine} engine @param {number} state */
  constructor(engine, state) {
    this.#engine = engine;
    this.#module = engine.module;
    this.#state = state;
    /** @type {number} */
    this.address = this.#module.call('sandbox_address', this.#liveState);
  }

  get #liveState() {
    if (this.#engine.hasInstance(this.#state)) return this.#state;
    throw new Error('this is not the state of an open session or replay');
  }

  /** Returns the result's `volley_value`. @param {string} name @param {api.Argument[]} values */
  #call(name, values) {
    const module = this.#module;
    return module.lend([name, encodeArguments(values)], (nameAddress, address) => {
      module.require('sandbox_call', this.#liveState, nameAddress, address, values.length);
      return new DataView(module.bytes(address + VALUE_BYTES * values.length, VALUE_BYTES)
        .slice().buffer);
    });
  }

  /** @param {string} name @param {...api.Argument} values */
  call(name, ...values) {
    return this.#call(name, values).getFloat64(REAL, true);
  }

  /** @param {string} name @param {...api.Argument} values */
  callBigInt(name, ...values) {
    return this.#call(name, values).getBigInt64(INTEGER, true);
  }

  /** @param {number} address @param {number} size */
  read(address, size) {
    const module = this.#module;
    const range = [toUnsigned(address, 'an address'), toUnsigned(size, 'a size')];
    const copy = module.require('allocate', size);
    try {
      module.require('sandbox_read', this.#liveState, range[0], copy, range[1]);
      return module.bytes(copy, size).slice().buffer;
    } finally {
      if (!module.crash) module.call('free', copy);
    }
  }

  /** @param {number} address */
  text(address) {
    const decoder = new TextDecoder();
    let text = '';
    for (let at = address; address !== 0;) {
      const piece = new Uint8Array(this.read(at, TEXT_PIECE_BYTES - (at % TEXT_PIECE_BYTES)));
      const end = piece.indexOf(0);
      if (end >= 0) return text + decoder.decode(piece.subarray(0, end));
      text += decoder.decode(piece, { stream: true });
      at += piece.length;
    }
    return text;
  }

  /** @param {number} address @param {BufferSource} source */
  write(address, source) {
    const bytes = toBytes(source);
    this.#module.lend([bytes], (copy) => this.#module.require('sandbox_write', this.#liveState,
      toUnsigned(address, 'an address'), copy, bytes.length));
  }

  /** @param {string} exportName @param {string} name @param {Uint8Array} bytes */
  #askScript(exportName, name, bytes) {
    const module = this.#module;
    const answer = module.lend([exportName, name, bytes], (...addresses) =>
      module.require('script_ask', this.#liveState, ...addresses, bytes.length));
    const [address, size] = new Uint32Array(module.memory.buffer, answer, 2);
    return this.read(address, size);
  }

  /** @param {string} name @param {...unknown} values */
  callScript(name, ...values) {
    const json = new TextEncoder().encode(stringifyExact(values));
    return parseExact(new TextDecoder().decode(this.#askScript('volley_script_run', name, json)));
  }

  /** @param {Uint8Array} request */
  drawScript(request) {
    return this.#askScript('volley_script_draw', 'draw', request);
  }
}
