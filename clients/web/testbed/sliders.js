// A slider for each input that a script reads.

const SLIDERS_MAX = 16;
const READS = /\(input\s+'([^\s()[\]";]{1,60})(?:\s+(-?\d*\.?\d+))?|\(by-(rank|difficulty)\b/g;

/** @param {string} name @param {number} start */
function range(name, start) {
  if (name === 'difficulty') return { min: 0, max: Math.max(3, start), step: 1 };
  const most = Math.abs(start) > 1 ? 2 * Math.abs(start) : 1;
  return { min: start < 0 ? -most : 0, max: most, step: most / 100 };
}

export class Sliders {
  /** @type {Record<string, number>} Replaced on each change, so that frames can share it. */
  values = {};
  /** @type {Map<string, number>} Those that the user has set. They outlast an edit. */
  chosen = new Map();
  #parent;
  #onChange;

  /** @param {HTMLElement} parent @param {() => void} onChange */
  constructor(parent, onChange) {
    this.#parent = parent;
    this.#onChange = onChange;
  }

  /** @param {string} source */
  follow(source) {
    /** @type {Map<string, number>} */
    const starts = new Map();
    for (const [, name, start, shorthand] of source.matchAll(READS)) {
      if (starts.size === SLIDERS_MAX || starts.has(name ?? shorthand)) continue;
      starts.set(name ?? shorthand, shorthand === 'rank' ? 0.5 : Number(start ?? 0));
    }
    const finite = [...starts].filter(([, start]) => Number.isFinite(2 * start));
    this.values =
      Object.fromEntries(finite.map(([name, start]) => [name, this.chosen.get(name) ?? start]));
    this.#parent.replaceChildren(...finite.map(([name, start]) => this.#slider(name, start)));
  }

  /** @param {string} name @param {number} start */
  #slider(name, start) {
    const value = String(this.values[name]);
    const [label, shown] = [document.createElement('label'), document.createElement('output')];
    const slider = document.createElement('input');
    Object.assign(slider, { type: 'range', ...range(name, start), value });
    slider.oninput = () => {
      shown.value = slider.value;
      this.chosen.set(name, slider.valueAsNumber);
      this.values = { ...this.values, [name]: slider.valueAsNumber };
      this.#onChange();
    };
    shown.value = value;
    label.append(name, slider, shown);
    return label;
  }
}
