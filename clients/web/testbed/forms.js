// Reads a script that may be unfinished, as far as completion and the sliders need to.

/**
 * @typedef {object} Form
 * @property {string} text An atom's own; of a list, its opening bracket.
 * @property {number} from
 * @property {number} to Infinity for a list that is not closed.
 * @property {Form[]} items Empty for an atom.
 */

const TOKENS = /;.*|"(?:\\[^]|[^"\\])*"|'?[^\s()[\]";,']+|[()[\]]/g;

/** Without the comments. @param {string} source */
export const readTokens = (source) =>
  [...source.matchAll(TOKENS)].filter(([token]) => !token.startsWith(';'));

/** @param {Form} form */
export const isList = ({ text }) => text === '(' || text === '[';

/** @param {string} source @returns {Form[]} */
export function readForms(source) {
  /** @type {Form[]} */
  const top = [];
  /** @type {Form[]} */
  const open = [];
  for (const { 0: text, index: from } of readTokens(source)) {
    if (text === ')' || text === ']') {
      const closed = open.pop();
      if (closed) closed.to = from + 1;
      continue;
    }
    // A bracket at the start of a line begins a definition, whatever was left open before it.
    if (text === '(' && source[from - 1] === '\n') {
      for (const unclosed of open.splice(0)) unclosed.to = from;
    }
    const form = { text, from, to: from + text.length, items: [] };
    (open.at(-1)?.items ?? top).push(form);
    if (isList(form)) open.push(Object.assign(form, { to: Infinity }));
  }
  return top;
}

/** The lists that hold a position, outermost first. @param {Form[]} forms @param {number} at */
export function listsAround(forms, at) {
  const holds = (/** @type {Form} */ form) => isList(form) && form.from < at && at < form.to;
  const lists = [];
  for (let list = forms.find(holds); list; list = list.items.find(holds)) lists.push(list);
  return lists;
}
