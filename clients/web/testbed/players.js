// The targets: ships that follow the mouse, or that the dodge bot flies.
import { HEIGHT, WIDTH, home } from './geometry.js';

/** @import { Point } from './geometry.js' */
/** @import { Ship, Tape } from './tape.js' */

/** @typedef {'bot' | 'mouse'} Pilot */

/** @param {number} value @param {number} most */
const within = (value, most) => Math.min(Math.max(value, 0), most);

/**
 * Makes a function that gives the ships of the tape's next tick. The bot thinks at the first call
 * only, and then holds its course: thinking costs more than a tick does.
 * @param {Tape} tape @param {Pilot[]} pilots @param {Point} pointer @returns {() => Ship[]}
 */
export function steering(tape, pilots, pointer) {
  /** @type {{ vx: number, vy: number }[]} */
  const courses = [];

  /** @param {number} seat @param {Point} from @returns {Point} */
  function destination(seat, from) {
    if (pilots[seat] === 'bot') {
      courses[seat] ??= tape.vm.dodge({ x: from.x, y: from.y, goalX: home(seat, pilots.length).x });
      return { x: from.x + courses[seat].vx, y: from.y + courses[seat].vy };
    }
    // A second ship on the mouse is the first one's mirror image.
    const mirrored = seat > 0 && pilots[0] === 'mouse';
    return mirrored ? { x: WIDTH - pointer.x, y: pointer.y } : pointer;
  }

  return () => pilots.map((_, seat) => {
    const from = tape.ships[seat] ?? home(seat, pilots.length);
    const to = destination(seat, from);
    const [x, y] = [within(to.x, WIDTH), within(to.y, HEIGHT)];
    return { x, y, vx: x - from.x, vy: y - from.y };
  });
}
