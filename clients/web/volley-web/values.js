// Turns the numbers that bridge.c gives into the package's own values.
import { parseExact, toExact } from './json.js';

/** @import * as api from './volley-web.d.ts' */

// Each in the order of its C enum.
const PHASES = /** @type {const} */ (
  ['connecting', 'waiting', 'playing', 'reconnecting', 'over', 'left', 'failed']);
const PRESENCES = /** @type {const} */ (['empty', 'playing', 'away']);
const OUTCOMES = /** @type {const} */ (['running', 'victory', 'defeat', 'abandoned']);
const CERTAINTIES = /** @type {const} */ (['predicted', 'confirmed', 'withdrawn']);

export const [SPECTATOR, ANY_SEAT, SEATS_MAX] = [-1, -2, 4];

/** @param {api.Bytes} source */
export function toBytes(source) {
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  if (!ArrayBuffer.isView(source)) throw new TypeError(`${String(source)} is not a buffer`);
  return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
}

const encoder = new TextEncoder();

/** @param {string | api.Bytes} source */
export const textOrBytes = (source) =>
  (typeof source === 'string' ? encoder.encode(source) : toBytes(source));

/** @param {bigint} value */
export const toHex = (value) => BigInt.asUintN(64, value).toString(16).padStart(16, '0');

/** @param {number} seat */
const readSeat = (seat) => (seat >= 0 && seat < SEATS_MAX ? /** @type {api.Seat} */ (seat) : null);

/** @param {[number, bigint, ...bigint[]]} fields @returns {api.Result} */
const readResult = ([outcome, teamScore, ...scores]) =>
  ({ outcome: OUTCOMES[outcome], teamScore: toExact(teamScore), scores: scores.map(toExact) });

/** What sessions and replays share. @param {Record<string, any>} fields */
function readMatch(fields) {
  return {
    paused: Boolean(fields.paused),
    presence: fields.presence.map((/** @type {number} */ presence) => PRESENCES[presence]),
    settings: parseExact(fields.settings || '{}'),
    instance: toHex(fields.instance),
    seed: String(fields.seed),
    result: readResult(fields.result),
  };
}

/** @param {Record<string, any>} fields @returns {api.Status} */
export function readStatus({ correctionX, correctionY, ...fields }) {
  return /** @type {api.Status} */ ({
    ...fields,
    ...readMatch(fields),
    phase: PHASES[fields.phase],
    seat: readSeat(fields.seat),
    spectating: fields.seat === SPECTATOR,
    confirmedHash: toHex(fields.confirmedHash),
    confirmedResult: readResult(fields.confirmedResult),
    desynced: Boolean(fields.desynced),
    corrections: correctionX.map((/** @type {number} */ x, /** @type {number} */ seat) =>
      ({ x, y: correctionY[seat] })),
    guestSeats: fields.guestSeats ?? [],
  });
}

/** @param {Record<string, any>} fields @returns {api.ReplayStatus} */
export function readReplayStatus(fields) {
  return /** @type {api.ReplayStatus} */ ({
    ...fields,
    ...readMatch(fields),
    cutShort: Boolean(fields.cutShort),
    damaged: Boolean(fields.damaged),
    continues: fields.continues ? toHex(fields.continues) : null,
  });
}

/**
 * wasm hands over each 32-bit number as a signed one.
 * @param {number} type @param {number} id @param {number} seat @param {number} x @param {number} y
 * @param {number} value @param {number} tick @param {number} certainty
 * @returns {api.GameEvent}
 */
export function readEvent(type, id, seat, x, y, value, tick, certainty) {
  return {
    type: type >>> 0, id: id >>> 0, seat: readSeat(seat), x, y, value, tick,
    certainty: CERTAINTIES[certainty],
  };
}
