// Checks a session's options, and turns them into the arguments of bridge.c.
import { stringifyExact } from './json.js';
import { ANY_SEAT, SEATS_MAX, SPECTATOR, textOrBytes, toBytes } from './values.js';

/** @import { Module } from './module.js' */
/** @import * as api from './volley-web.d.ts' */

// Each in the order of its C enum.
const PARTNERS = ['none', 'bot', 'local'];
const INTENTS = [undefined, 'create', 'join'];

const DELAY_AUTO = -1;

/** A count for C, where NaN means the default. @param {string} name @param {unknown} value */
function count(name, value) {
  if (value === undefined) return NaN;
  if (Number.isInteger(value) && Number(value) >= 0 && Number(value) < 2 ** 31) return value;
  throw new RangeError(`${name} must be a whole number from 0, not ${String(value)}`);
}

/** A seed for C, which would wrap one out of range. @param {bigint | number | string} seed */
function exactSeed(seed) {
  const isRounded = typeof seed === 'number' && !Number.isSafeInteger(seed);
  if (!isRounded && BigInt.asUintN(64, BigInt(seed)) === BigInt(seed)) return BigInt(seed);
  throw new RangeError(`a seed is from 0 to 2 ** 64 - 1, and past 2 ** 53 a bigint; not ${seed}`);
}

/** An empty object is sent as none. @param {unknown} value */
function json(value) {
  const text = stringifyExact(value);
  return text === '{}' ? undefined : text;
}

/** @param {api.ConnectOptions['seat']} seat */
export function seatNumber(seat = 'any') {
  if (seat === 'any') return ANY_SEAT;
  if (seat === 'spectator') return SPECTATOR;
  if (Number.isInteger(seat) && seat >= 0 && seat < SEATS_MAX) return seat;
  throw new RangeError(`there is no seat ${seat}`);
}

/** The last arguments of `connect`. @param {api.ConnectOptions} options */
export function connectNumbers(options) {
  const { seed, inputDelayTicks, intent } = options;
  if (!INTENTS.includes(intent)) throw new RangeError(`an intent is create or join, not ${intent}`);
  return [
    seed !== undefined,
    exactSeed(seed ?? 0),
    seatNumber(options.seat),
    inputDelayTicks === 'auto' ? DELAY_AUTO : count('inputDelayTicks', inputDelayTicks),
    count('windowTicks', options.windowTicks),
    count('giveUpMs', options.giveUpMs),
    INTENTS.indexOf(intent),
    count('minPlayers', options.minPlayers ?? 0),
    options.findFile !== undefined,
  ];
}

/** The last arguments of `play_offline`. @param {api.OfflineOptions} options */
export function offlineNumbers(options) {
  // This seed is no secret, and Node.js 18 has no global `crypto`.
  const { partner = 'bot', seed = Math.floor(Math.random() * 2 ** 53) } = options;
  if (!PARTNERS.includes(partner)) throw new RangeError(`a partner is one of: ${PARTNERS}`);
  return [exactSeed(seed), PARTNERS.indexOf(partner)];
}

/**
 * Calls `use` with the address and the length of a list of `volley_file`s; or with 0 for no list.
 * @param {Module} module @param {api.OfflineOptions['packFiles']} files
 * @param {(address: number, length: number) => void} use
 */
export function lendFiles(module, files, use) {
  if (files === undefined) return use(0, 0);
  const names = Object.keys(files);
  const contents = Object.values(files).map(textOrBytes);
  return module.lend([...names, ...contents], (...addresses) => {
    const fields = contents.flatMap(({ length }, at) =>
      [addresses[at], addresses[names.length + at], length]);
    return module.lend([toBytes(Uint32Array.from(fields))], (list) => use(list, names.length));
  });
}

/**
 * Calls `use` with the address of C's options, which hold what both kinds of session take.
 * @param {Module} module @param {api.OfflineOptions} options
 * @param {(address: number) => number} use
 */
export function lendOptions(module, options, use) {
  const { player, pack, settings, playerData, guests = [] } = options;
  if (!Array.isArray(guests) || guests.some((guest) => Object(guest) !== guest)) {
    throw new TypeError('guests must be a list of objects, such as [{ player: "Bo" }]');
  }
  const save = options.save === undefined ? undefined : toBytes(options.save);
  const seats = count('seats', options.seats ?? 0);
  const guestTexts = guests.flatMap((guest) => [guest.player, json(guest.playerData)]);

  // A `volley_player` is the addresses of its two texts.
  return module.lend(guestTexts, (...textAddresses) => {
    const players = toBytes(Uint32Array.from(textAddresses));
    return module.lend([players, player, pack, json(settings), json(playerData), save],
      (playersAddress, ...addresses) => {
        const address = module.require('options', ...addresses, save?.length ?? 0, playersAddress,
          guests.length, seats);
        try {
          return use(address);
        } finally {
          if (!module.crash) module.call('free', address);
        }
      });
  });
}
