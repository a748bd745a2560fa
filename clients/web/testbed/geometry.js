// The field, and how it fits a box on the page.

/** @typedef {{ x: number, y: number }} Point In the field, where y points up. */
/** @typedef {{ width: number, height: number }} Size */

export const WIDTH = 384;
export const HEIGHT = 448;
export const MARGIN = 48;

/** Pixels for each unit of the field. @param {Size} box */
export const scaleToFit = (box) => Math.min(box.width / WIDTH, box.height / HEIGHT);

/** @param {Size} box @param {number} left @param {number} top @returns {Point} */
export function fieldPoint(box, left, top) {
  const scale = scaleToFit(box);
  return {
    x: WIDTH / 2 + (left - box.width / 2) / scale,
    y: HEIGHT / 2 - (top - box.height / 2) / scale,
  };
}

/** Where a ship starts, and where the bot rests. @param {number} seat @param {number} count */
export const home = (seat, count) => ({ x: (WIDTH * (seat + 1)) / (count + 1), y: HEIGHT / 6 });
