// A slider for each of a script's inputs, and beside it a field that takes any number.

/**
 * @typedef {object} Slider
 * @property {string} name
 * @property {number} fallback
 * @property {number} value
 * @property {number} least The least value that it must reach,
 * @property {number} most and the greatest.
 */

const DECIMALS_MAX = 6;
const ANGLE_NAME = /(^|-)(angle|dir|heading)$/;

/** The greatest value that a slider has before the author types one. @param {Slider} slider */
function usualReach({ name, fallback }) {
  if (name === 'difficulty') return 3;
  if (name === 'rank') return 1;
  if (ANGLE_NAME.test(name)) return 360;
  return Math.abs(fallback) >= 1 ? 2 * Math.abs(fallback) : 1;
}

/** A range round the default, in steps that can reach it. @param {Slider} slider */
export function rangeOf(slider) {
  const { name, fallback } = slider;
  const reach = usualReach(slider);
  const min = Math.floor(Math.min(fallback < 0 ? -reach : 0, slider.least));
  const max = Math.max(reach, slider.most);
  let decimals = name === 'difficulty' ? 0 : Math.max(0, -Math.floor(Math.log10(reach / 20)));
  while (decimals < DECIMALS_MAX && Number(fallback.toFixed(decimals)) !== fallback) decimals++;
  return { min, max, step: Number(`1e-${decimals}`) };
}

/** @param {string} name */
function createLabel(name) {
  const label = document.createElement('label');
  const control = (/** @type {object} */ properties) =>
    Object.assign(document.createElement('input'), { name }, properties);
  label.append(name, control({ type: 'range', ariaLabel: name }),
    control({ type: 'number', step: 'any', ariaLabel: `${name}, as a number` }));
  label.dataset.input = name;
  return label;
}

/**
 * A slider that stays keeps its elements, since the author may be dragging it or typing.
 * @param {HTMLElement} parent @param {Slider[]} sliders
 */
export function showSliders(parent, sliders) {
  const unused =
    new Map([...parent.querySelectorAll('label')].map((label) => [label.dataset.input, label]));
  for (const slider of sliders) {
    const label = unused.get(slider.name) ?? parent.appendChild(createLabel(slider.name));
    unused.delete(slider.name);
    const [range, field] = label.querySelectorAll('input');
    Object.assign(range, rangeOf(slider), { value: slider.value });
    if (field.valueAsNumber !== slider.value) field.valueAsNumber = slider.value;
  }
  for (const label of unused.values()) label.remove();
}
