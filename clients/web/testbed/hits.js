// Whether a ship is being hit, as the shooter judges it with a pack's default sizes.
import { Flag } from '../pkg/bs.js';

/** @import { Vm } from '../pkg/bs.js' */
/** @import { Point } from './geometry.js' */

export const SHOT_RADIUS = 3;
export const SHIP_RADIUS = 2.5;
export const GRAZE_RADIUS = 16;

/** @param {Point} point @param {Float32Array} ends x and y of one end, and then of the other. */
function distanceToSegment({ x, y }, [fromX, fromY, toX, toY]) {
  const [dx, dy] = [toX - fromX, toY - fromY];
  const along = ((x - fromX) * dx + (y - fromY) * dy) / (dx * dx + dy * dy || 1);
  const share = Math.min(Math.max(along, 0), 1);
  return Math.hypot(fromX + share * dx - x, fromY + share * dy - y);
}

/** @param {Vm} vm @param {Point} ship */
function isInLaser(vm, ship) {
  const { flags, width, points, pointsStart, pointsLen } = vm.lasers();
  return flags.some((bits, i) => {
    if (!(bits & Flag.CanHit)) return false;
    for (let at = pointsStart[i]; at + 1 < pointsStart[i] + pointsLen[i]; at++) {
      const distance = distanceToSegment(ship, points.subarray(2 * at, 2 * at + 4));
      if (distance < width[i] / 2 + SHIP_RADIUS) return true;
    }
    return false;
  });
}

/** @param {Vm} vm @param {Point} ship */
function isOnShot(vm, ship) {
  const { x, y, flags } = vm.bullets();
  return flags.some((bits, i) => bits & Flag.CanHit &&
    Math.hypot(x[i] - ship.x, y[i] - ship.y) < SHOT_RADIUS + SHIP_RADIUS);
}

/** @param {Vm} vm @param {Point} ship */
export const isHit = (vm, ship) => isOnShot(vm, ship) || isInLaser(vm, ship);
