// Figures as the text of Markdown tables.

/** @param {string[]} heads @param {(string | number)[][]} rows */
export const table = (heads, rows) =>
  [heads, heads.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |\n`).join('');

/** @param {number} time */
export const us = (time) => `${time < 100 ? time.toFixed(1) : count(time)} µs`;

/** @param {number} number */
export const count = (number) => Math.round(number).toLocaleString('en');

/** @param {number} measured @param {number} peer */
export const times = (measured, peer) => (measured / peer).toFixed(2);

export const FRAME_US = 1e6 / 60;

/** @param {number} share */
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
