// The keyboard, the pointer and a gamepad, as the keys of clients/view/script_controls.h.

/** In the order of their bits. The last two are the page's own. */
const NAMES = [
  'a', 'b', 'x', 'y', 'l', 'r', 'left', 'right', 'up', 'down', 'click', 'rightClick',
  ...'123456789', 'aimLeft', 'aimRight', 'aimUp', 'aimDown', 'start', 'pause',
];
const BITS = Object.fromEntries(NAMES.map((name, index) => [name, 1 << index]));

/** By position, so that WASD is the same square on any layout. @type {Record<string, string>} */
const KEYS = {
  KeyA: 'left', KeyD: 'right', KeyW: 'up', KeyS: 'down',
  ArrowLeft: 'left', ArrowRight: 'right', ArrowUp: 'up', ArrowDown: 'down',
  KeyJ: 'aimLeft', KeyL: 'aimRight', KeyI: 'aimUp', KeyK: 'aimDown',
  Space: 'a', ShiftLeft: 'b', ShiftRight: 'b', KeyX: 'x', KeyC: 'y', KeyQ: 'l', KeyE: 'r',
  Enter: 'start', KeyP: 'pause',
  ...Object.fromEntries([...'123456789'].map((digit) => [`Digit${digit}`, digit])),
};

/** By the standard mapping of a gamepad. */
const PAD = 'a b x y l r - a - start+pause - - up down left right'.split(' ')
  .map((names) => names.split('+').reduce((bits, name) => bits | (BITS[name] ?? 0), 0));

const [LEFT_BUTTON, RIGHT_BUTTON] = [1, 2];

/**
 * @param {HTMLCanvasElement} canvas
 * @param {object} handlers
 * @param {(keys: number, ...axes: number[]) => number} handlers.hold Returns the keys that are new.
 * @param {(x: number, y: number) => void} handlers.point Takes a place in CSS pixels.
 * @param {(key: 'start' | 'pause') => void} handlers.press
 * @returns {() => void} Reads the gamepad, which sends no events. Call it each frame.
 */
export function watchControls(canvas, { hold, point, press }) {
  /** @type {Set<string>} */
  const codes = new Set();
  let pointerButtons = 0;

  function report() {
    const pad = navigator.getGamepads?.().find((each) => each !== null);
    let keys = [...codes].reduce((held, code) => held | BITS[KEYS[code]], 0);
    keys |= PAD.reduce((held, bits, index) => held | (pad?.buttons[index]?.pressed ? bits : 0), 0);
    if (pointerButtons & LEFT_BUTTON) keys |= BITS.click;
    if (pointerButtons & RIGHT_BUTTON) keys |= BITS.rightClick;
    const pressed = hold(keys, ...[0, 1, 2, 3].map((axis) => pad?.axes[axis] ?? 0));
    if (pressed & BITS.pause) press('pause');
    if (pressed & BITS.start) press('start');
  }

  addEventListener('keydown', (event) => {
    if (!KEYS[event.code] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    codes.add(event.code);
    report();
  });
  addEventListener('keyup', ({ code }) => codes.delete(code) && report());
  for (const type of /** @type {const} */ (['pointerdown', 'pointermove', 'pointerup'])) {
    canvas.addEventListener(type, (event) => {
      if (type === 'pointerdown') canvas.setPointerCapture(event.pointerId);
      pointerButtons = event.buttons;
      point(event.offsetX, event.offsetY);
      report();
    });
  }
  canvas.addEventListener('contextmenu', (event) => event.preventDefault());

  // The release of a key goes to whichever window or tab has the focus by then.
  for (const departure of ['blur', 'visibilitychange', 'pointercancel']) {
    addEventListener(departure, () => {
      codes.clear();
      pointerButtons = 0;
      report();
    });
  }
  return report;
}
