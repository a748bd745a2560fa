// A script's inputs: which it has, and what the author has set them to.
import { readTokens } from './forms.js';

/**
 * @typedef {object} Input
 * @property {string} name
 * @property {number} fallback The script's default.
 * @property {boolean} polled The script keeps reading it, and so would notice a change.
 *
 * @typedef {object} Setting What a slider has been moved to. An input with none has its default.
 * @property {{ tick: number, value: number }[]} changes In order. Each holds from its tick on.
 * @property {number} least The least value that it has had,
 * @property {number} most and the greatest, which its slider reaches.
 * @property {number} [fallback] The default that the setting replaces, once that is known,
 * @property {string} [source] and the script that was last seen to have that default.
 *
 * @typedef {Map<string, Setting>} Settings By name. They are replaced, and never changed.
 * @typedef {Map<string, number>} Values By name: the settings as an address holds them.
 */

/**
 * The inputs whose default is the same number wherever it is written. These are known before the
 * script has read them; the others only once it has.
 * @param {string} source
 */
export function literalDefaults(source) {
  const tokens = readTokens(source).map(([token]) => token);
  /** @type {Map<string, number>} */
  const found = new Map();
  tokens.forEach((token, at) => {
    if (token !== 'input' || tokens[at - 1] !== '(' || !tokens[at + 1]?.startsWith("'")) return;
    const name = tokens[at + 1].slice(1);
    const fallback = tokens[at + 2] === ')' ? 0 : Number(tokens[at + 2]);
    found.set(name, (found.get(name) ?? fallback) === fallback ? fallback : NaN);
  });
  return new Map([...found].filter(([, fallback]) => Number.isFinite(fallback)));
}

/** @param {Setting | undefined} setting @param {number} tick */
export const valueAt = (setting, tick) =>
  setting?.changes.filter((change) => change.tick <= tick).at(-1)?.value;

/** The last value of each setting. @param {Settings} settings @returns {Values} */
export const valuesOf = (settings) =>
  new Map([...settings].map(([name, { changes }]) => [name, changes[changes.length - 1].value]));

/** @param {Values} values @returns {Settings} */
export const settingsOf = (values) => new Map([...values].map(([name, value]) =>
  [name, { changes: [{ tick: 0, value }], least: value, most: value }]));

/**
 * The first tick that would run differently under two sets of settings, or Infinity.
 * @param {Settings} one @param {Settings} other
 */
export function firstDifference(one, other) {
  let first = Infinity;
  for (const name of new Set([...one.keys(), ...other.keys()])) {
    const [ours, theirs] = [one, other].map((settings) => settings.get(name)?.changes ?? []);
    let at = 0;
    while (ours[at] && ours[at].tick === theirs[at]?.tick && ours[at].value === theirs[at].value) {
      at++;
    }
    first = Math.min(first, ours[at]?.tick ?? Infinity, theirs[at]?.tick ?? Infinity);
  }
  return first;
}

/**
 * The values of a tick, held from the start.
 * @param {Settings} settings @param {number} tick @returns {Settings}
 */
export function heldFromStart(settings, tick) {
  const held = new Map();
  for (const [name, setting] of settings) {
    const value = valueAt(setting, tick);
    if (value !== undefined) held.set(name, { ...setting, changes: [{ tick: 0, value }] });
  }
  return held;
}

/**
 * A setting outlasts an edit, unless the edit changed its input's default.
 * @param {Settings} settings @param {Input[]} inputs @param {string | undefined} source
 * @returns {Settings} The same object if nothing changes.
 */
export function followDefaults(settings, inputs, source) {
  let followed = settings;
  for (const { name, fallback } of inputs) {
    const setting = settings.get(name);
    if (!setting || (setting.source === source && setting.fallback === fallback)) continue;
    followed = new Map(followed);
    const wasEdited = setting.source !== undefined && setting.source !== source;
    if (wasEdited && setting.fallback !== fallback) followed.delete(name);
    else followed.set(name, { ...setting, fallback, source });
  }
  return followed;
}
