// Keys and gamepads, as the buttons of clients/view/controls.h.

export const BUTTONS = {
  left: 1, right: 2, up: 4, down: 8, fire: 16, focus: 32, bomb: 64,
  start: 256, pause: 512, figures: 1024,
};
export const SOURCES = { keys: 0, touch: 1, pads: [2, 3] };

const DEAD_ZONE = 0.37;

const { left, right, up, down, fire, focus, bomb, start, pause, figures } = BUTTONS;

/** By position, so that WASD is the same square on any layout. @type {Record<string, number>} */
const KEYS = {
  KeyA: left, KeyD: right, KeyW: up, KeyS: down,
  ArrowLeft: left, ArrowRight: right, ArrowUp: up, ArrowDown: down,
  Space: fire, ShiftLeft: focus, ShiftRight: focus, KeyX: bomb,
  Enter: start, NumpadEnter: start, KeyP: pause, F3: figures,
};

/** By the standard mapping of a gamepad. */
const PAD = [fire, bomb, focus, 0, 0, focus, 0, 0, 0, start | pause, 0, 0, up, down, left, right];

/** @typedef {(source: number, buttons: number) => void} Hold Is told all that a source holds. */

/** @param {number} tilt @param {number} negative @param {number} positive */
function readAxis(tilt, negative, positive) {
  if (tilt < -DEAD_ZONE) return negative;
  return tilt > DEAD_ZONE ? positive : 0;
}

/** @param {Gamepad} pad */
function readPad({ axes: [x, y], buttons }) {
  const stick = readAxis(x, left, right) | readAxis(y, up, down);
  return PAD.reduce((held, button, index) => held | (buttons[index]?.pressed ? button : 0), stick);
}

/** Pads send no events, so call this each frame. @param {Hold} hold */
export function readPads(hold) {
  const pads = (navigator.getGamepads?.() ?? []).filter((pad) => pad !== null);
  SOURCES.pads.forEach((source, index) => hold(source, pads[index] ? readPad(pads[index]) : 0));
}

/**
 * Whether a key belongs to the browser, or to the control that has the focus.
 * @param {KeyboardEvent} event
 */
function isForPage({ code, target, ctrlKey, metaKey, altKey }) {
  if (ctrlKey || metaKey || altKey) return true;
  if (!(target instanceof Element)) return false;
  const activates = KEYS[code] === fire || KEYS[code] === start;
  return target.matches(activates ? 'a, button, input, select' : 'input, select');
}

/**
 * @param {Hold} hold
 * @param {() => boolean} isOnField Every key is left to the page while this is false.
 */
export function watchKeys(hold, isOnField) {
  /** @type {Set<string>} */
  const codes = new Set();
  const report = () => hold(SOURCES.keys, [...codes].reduce((held, code) => held | KEYS[code], 0));

  addEventListener('keydown', (event) => {
    if (!KEYS[event.code] || !isOnField() || isForPage(event)) return;
    event.preventDefault();
    if (!event.repeat) codes.add(event.code);
    report();
  });
  addEventListener('keyup', (event) => {
    if (codes.delete(event.code)) report();
  });
  // The release of a key goes to whichever window or tab has the focus by then.
  for (const departure of ['blur', 'visibilitychange']) {
    addEventListener(departure, () => {
      codes.clear();
      report();
    });
  }
}
