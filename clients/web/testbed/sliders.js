// A slider for each of a script's inputs.

/** @typedef {{ name: string, fallback: number, value: number }} Slider */

const DECIMALS_MAX = 6;

/** A range round the default, in steps that can reach it. @param {Slider} slider */
function range({ name, fallback }) {
  if (name === 'difficulty') return { min: 0, max: Math.max(3, fallback), step: 1 };
  const most = Math.abs(fallback) > 1 ? 2 * Math.abs(fallback) : 1;
  let decimals = Math.max(0, -Math.floor(Math.log10(most / 20)));
  while (decimals < DECIMALS_MAX && Number(fallback.toFixed(decimals)) !== fallback) decimals++;
  const step = Number(`1e-${decimals}`);
  return { min: fallback < 0 ? -Math.ceil(most) : 0, max: most, step };
}

/** @param {string} name */
function createLabel(name) {
  const label = document.createElement('label');
  const control = Object.assign(document.createElement('input'), { type: 'range', name });
  label.append(name, control, document.createElement('output'));
  return label;
}

/**
 * A slider that stays keeps its element, since the author may be dragging it.
 * @param {HTMLElement} parent @param {Slider[]} sliders
 */
export function showSliders(parent, sliders) {
  const controls = new Map([...parent.querySelectorAll('input')].map((each) => [each.name, each]));
  for (const slider of sliders) {
    const label = controls.get(slider.name)?.parentElement ??
      parent.appendChild(createLabel(slider.name));
    controls.delete(slider.name);
    Object.assign(label.children[0], range(slider), { value: slider.value });
    label.children[1].textContent = String(Number(slider.value.toPrecision(10)));
  }
  for (const control of controls.values()) control.parentElement?.remove();
}
