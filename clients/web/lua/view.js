// Asks a script for each frame, and has script-view.wasm turn it into batches, sounds and commands.
import { VERTEX_BYTES } from '../quads.js';
import { Screen } from './screen.js';
import { openSpeaker } from './speaker.js';

/** @import { Sandbox, Status } from 'volley-web' */

const INPUT_BYTES = 8;

export class View {
  /** A file of the pack that cannot be decoded. */
  #fileProblem = '';
  /** The exports of clients/web/wasm/script_page.c. @type {Record<string, any>} */
  #wasm = {};
  #screen = /** @type {Screen} */ (/** @type {unknown} */ (undefined));
  /** The game of the frame that is being shown. @type {Sandbox | undefined} */
  #sandbox;

  /** @param {HTMLCanvasElement} canvas @param {(command: Uint8Array) => void} send */
  static async open(canvas, send) {
    const view = new View();
    const report = (/** @type {string} */ problem) => (view.#fileProblem = problem);
    const play = openSpeaker(report);
    /** Each takes a context first. @type {Record<string, (...values: number[]) => void>} */
    const host = {
      clear: (_, width, height, rgb) => view.#screen.clear(width, height, rgb),
      draw: (_, vertices, quads, isAdditive, image) =>
        view.#screen.draw(view.#bytes(vertices, quads * 4 * VERTEX_BYTES), Boolean(isAdditive),
          image ? view.#file(image) : null),
      play: (_, sound, volume) => play(view.#file(sound), volume),
      send: (_, command, size) => send(view.#bytes(command, size).slice()),
    };
    const response = await fetch(new URL('script-view.wasm', import.meta.url));
    const { instance } = await WebAssembly.instantiate(await response.arrayBuffer(), { host });
    view.#wasm = instance.exports;
    view.#wasm._initialize();

    const side = view.#wasm.atlas_size();
    const pixels = new Uint8ClampedArray(view.#bytes(view.#wasm.atlas(), side * side * 4));
    view.#screen = new Screen(canvas, new ImageData(pixels, side), report);
    return view;
  }

  /** @param {number} address @param {number} [size] */
  #bytes(address, size) {
    return new Uint8Array(this.#wasm.memory.buffer, address, size);
  }

  /** @param {number} address Of a `struct frame_file`. */
  #file(address) {
    const [id, at, size] = new Uint32Array(this.#wasm.memory.buffer, address, 3);
    return { id, read: () => /** @type {Sandbox} */ (this.#sandbox).read(at, size) };
  }

  /** @param {number} keys @param {...number} axes @returns {number} The keys that are new. */
  hold(keys, ...axes) {
    return this.#wasm.hold(keys, ...axes);
  }

  /** @param {number} x @param {number} y */
  point(x, y) {
    this.#wasm.point(...this.#screen.toPicture(x, y));
  }

  takeInput() {
    return this.#bytes(this.#wasm.take_input(), INPUT_BYTES);
  }

  /** @param {Status} status */
  noteUpdate({ corrections }) {
    corrections.forEach(({ x, y }, seat) => this.#wasm.correct(seat, x, y));
  }

  /**
   * @param {Sandbox} sandbox @param {number | null} seat @param {number} fraction
   * @param {number} elapsedSeconds
   * @returns {string} What is wrong, or ''.
   */
  show(sandbox, seat, fraction, elapsedSeconds) {
    const wasm = this.#wasm;
    const request = wasm.request(seat ?? -1, fraction, elapsedSeconds);
    let frame;
    try {
      frame = new Uint8Array(sandbox.drawScript(this.#bytes(request, wasm.request_size())));
    } catch (error) {
      return /** @type {Error} */ (error).message;
    }
    const room = wasm.frame_room(frame.length);
    if (!room) return 'the frame is too large';
    this.#sandbox = sandbox;
    this.#bytes(room).set(frame);
    const problem = this.#bytes(wasm.show(frame.length));
    return new TextDecoder().decode(problem.subarray(0, problem.indexOf(0))) || this.#fileProblem;
  }
}
