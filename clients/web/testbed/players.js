// The targets: ships that follow the mouse, or the dodge bot in its worker.
import { HEIGHT, WIDTH } from './tape.js';

/** @import { Ship, Tape } from './tape.js' */

const STILL = { vx: 0, vy: 0 };

/** @param {number} value @param {number} most */
const within = (value, most) => Math.min(Math.max(value, 0), most);

/** @param {number} seat @param {number} count */
const home = (seat, count) => ({ x: (WIDTH * (seat + 1)) / (count + 1), y: HEIGHT / 6 });

export class Players {
  /** 'bot' or 'mouse', for each ship. */
  modes = ['bot'];
  pointer = home(0, 1);
  /** The source that the tape is running. */
  source = '';

  #worker = new Worker(new URL('dodger.js', import.meta.url), { type: 'module' });
  #thinking = false;
  /** @type {{ vx: number, vy: number }[]} */
  #moves = [];

  constructor() {
    this.#worker.onmessage = ({ data }) => {
      this.#moves = data;
      this.#thinking = false;
    };
  }

  /** @param {Tape} tape @returns {Ship[]} The ships of the tape's next tick. */
  move(tape) {
    return this.modes.map((mode, seat) => {
      const from = tape.frames[tape.tick - 1]?.ships[seat] ?? home(seat, this.modes.length);
      const { vx, vy } = this.#moves[seat] ?? STILL;
      let to = mode === 'mouse' ? this.pointer : { x: from.x + vx, y: from.y + vy };
      // A second ship on the mouse is the first one's mirror image.
      if (seat > 0 && mode === 'mouse' && this.modes[0] === mode) to = { ...to, x: WIDTH - to.x };
      const [x, y] = [within(to.x, WIDTH), within(to.y, HEIGHT)];
      return { x, y, vx: x - from.x, vy: y - from.y };
    });
  }

  /** Shows the bot the field. Ships keep their last move until it answers. @param {Tape} tape */
  consult(tape) {
    if (this.#thinking || !this.modes.includes('bot') || tape.tick === 0) return;
    const ships = tape.frames[tape.tick - 1].ships
      .map(({ x, y }, seat, all) => ({ x, y, goalX: home(seat, all.length).x }));
    const state = tape.vm.snapshotBytes();
    this.#worker.postMessage({ source: this.source, state, ships }, [state.buffer]);
    this.#thinking = true;
  }
}
