// What the page says of the controls, which depend on what a pack's ships can do.

/** @import { Ships } from './model.js' */

/** @typedef {[keys: string, does: string]} KeyHelp */

/** @type {KeyHelp[]} */
export const PAGE_KEYS = [['F3', 'figures'], ['Esc', 'leave']];

/** @param {Ships} ships @returns {KeyHelp[]} */
export function keysOf({ hasThrust, hasBombs }) {
  /** @type {KeyHelp[]} */
  const flight =
    hasThrust ? [['Left, right', 'turn'], ['Up', 'thrust']] : [['Arrows, WASD', 'move']];
  /** @type {KeyHelp[]} */
  const bomb = hasBombs ? [['X', 'bomb']] : [];
  const shift = hasThrust ? 'hyperspace' : 'focus';
  return [...flight, ['Space', 'fire'], ['Shift', shift], ...bomb, ['P', 'pause']];
}

/** @param {Ships} ships */
export const focusButtonOf = ({ hasThrust }) => (hasThrust ? 'Hyperspace' : 'Focus');

/** @param {Ships} ships */
export function dragHelpOf({ hasThrust }) {
  const flight = hasThrust ? 'to turn, and further to thrust' : 'to move';
  return `Drag anywhere ${flight}. The ship fires while your finger is down.`;
}
