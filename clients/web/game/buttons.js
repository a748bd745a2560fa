// Keys and gamepads, as the cabinet's buttons.

const [LEFT, RIGHT, UP, DOWN, FIRE, FOCUS, BOMB] = [1, 2, 4, 8, 16, 32, 64];
const [START, PAUSE, FIGURES] = [256, 512, 1024];
const FIRST_PAD = 2;
const DEAD_ZONE = 0.37;

/** @type {Record<string, number>} */
const KEYS = {
  KeyA: LEFT, KeyD: RIGHT, KeyW: UP, KeyS: DOWN,
  ArrowLeft: LEFT, ArrowRight: RIGHT, ArrowUp: UP, ArrowDown: DOWN,
  Space: FIRE, ShiftLeft: FOCUS, ShiftRight: FOCUS, KeyX: BOMB,
  Enter: START, NumpadEnter: START, KeyP: PAUSE, F3: FIGURES,
};

/** By the standard mapping of a gamepad. */
const PAD = [FIRE, BOMB, FOCUS, 0, 0, FOCUS, 0, 0, 0, START | PAUSE, 0, 0, UP, DOWN, LEFT, RIGHT];

/** @param {Gamepad} pad */
function readPad({ axes: [x, y], buttons }) {
  const stick = (x < -DEAD_ZONE ? LEFT : 0) | (x > DEAD_ZONE ? RIGHT : 0) |
    (y < -DEAD_ZONE ? UP : 0) | (y > DEAD_ZONE ? DOWN : 0);
  return PAD.reduce((held, button, i) => held | (buttons[i]?.pressed ? button : 0), stick);
}

/**
 * @param {(source: number, buttons: number) => void} hold Told all that a source holds.
 * @param {() => boolean} playing Keys are left to the page while this is false.
 * @returns {() => void} Reads the pads; call it each frame.
 */
export function watchButtons(hold, playing) {
  /** @type {Set<string>} */
  const down = new Set();
  const tell = () => hold(0, [...down].reduce((held, code) => held | KEYS[code], 0));

  addEventListener('keydown', (event) => {
    if (!playing() || !KEYS[event.code] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat) down.add(event.code);
    tell();
  });
  addEventListener('keyup', (event) => down.delete(event.code) && tell());
  addEventListener('blur', () => {
    down.clear();
    tell();
  });

  return () => {
    const pads = (navigator.getGamepads?.() ?? []).filter((pad) => pad !== null);
    for (const i of [0, 1]) hold(FIRST_PAD + i, pads[i] ? readPad(pads[i]) : 0);
  };
}
