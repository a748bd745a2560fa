// Fingers: one drags the ship, and others press the buttons on the screen.
import { BUTTONS, SOURCES } from './buttons.js';

/** @import { Hold } from './buttons.js' */

const ENDINGS = /** @type {const} */ (['pointerup', 'pointercancel']);

/**
 * @param {HTMLElement} surface
 * @param {(down: boolean, movedX: number, movedY: number) => void} drag In CSS pixels.
 */
export function watchDrags(surface, drag) {
  /** The finger that steers, where it was last seen. @type {PointerEvent | undefined} */
  let finger;

  surface.addEventListener('pointerdown', (event) => {
    if (finger || event.pointerType === 'mouse') return;
    finger = event;
    drag(true, 0, 0);
  });
  addEventListener('pointermove', (event) => {
    if (event.pointerId !== finger?.pointerId) return;
    drag(true, event.clientX - finger.clientX, event.clientY - finger.clientY);
    finger = event;
  });
  for (const ending of ENDINGS) {
    addEventListener(ending, (event) => {
      if (event.pointerId !== finger?.pointerId) return;
      finger = undefined;
      drag(false, 0, 0);
    });
  }
}

/**
 * Works each element whose `data-button` names one of BUTTONS. A second finger makes no click, so
 * these follow pointers.
 * @param {Hold} hold
 */
export function watchScreenButtons(hold) {
  /** The button under each pointer. @type {Map<number, number>} */
  const pressed = new Map();
  const report = () =>
    hold(SOURCES.touch, [...pressed.values()].reduce((held, button) => held | button, 0));

  for (const element of document.querySelectorAll('button')) {
    const button = BUTTONS[/** @type {keyof BUTTONS} */ (element.dataset.button)];
    if (!button) continue;
    element.addEventListener('pointerdown', (event) => {
      event.preventDefault();
      pressed.set(event.pointerId, button);
      report();
    });
    element.addEventListener('click', (event) => {
      const isFromKeyboard = event.detail === 0;
      if (!isFromKeyboard) return;
      hold(SOURCES.touch, button);
      report();
    });
    element.addEventListener('contextmenu', (event) => event.preventDefault());
  }
  for (const ending of ENDINGS) {
    addEventListener(ending, (event) => {
      if (pressed.delete(event.pointerId)) report();
    });
  }
}
