// What to offer at the cursor: builtins, definitions and locals, or the keywords of a call.
import { isList, listsAround, readForms } from './forms.js';

/** @import { Form } from './forms.js' */

/**
 * @typedef {{ label: string, info?: string }} Offer
 * @typedef {Offer & { keywords?: Offer[] }} Name
 */

/** @param {string} source @param {Form} form */
const textOf = (source, { from, to }) => source.slice(from, to);

/** @param {string} source @param {Form[]} parameters Each keyword is followed by its default. */
function keywordsOf(source, parameters) {
  return parameters.flatMap(({ text }, at) => {
    const fallback = parameters[at + 1];
    if (!text.startsWith(':') || !fallback) return [];
    return { label: text, info: `${text} ${textOf(source, fallback)}` };
  });
}

/** @param {string} reference The manual's page of builtins. @returns {Name[]} */
export function readBuiltins(reference) {
  return [...reference.matchAll(/^\| `(\(.*\))` \| (.*) \|$/gm)].map(([, call, help]) => {
    const [name, ...parameters] = readForms(call)[0].items;
    return { label: name.text, info: `${call}\n${help}`, keywords: keywordsOf(call, parameters) };
  });
}

/** @param {string} source @param {Form} form At the top of a script. @returns {Name[]} */
function namesDefinedBy(source, { items: [definer, name, ...rest] }) {
  if (!name || isList(name)) return [];
  const label = name.text;
  switch (definer.text) {
    case 'defn': {
      const parameters = rest[0]?.items ?? [];
      const call = [label, ...parameters.map((each) => textOf(source, each))].join(' ');
      const help = rest[1]?.text.startsWith('"') ? `\n${rest[1].text.slice(1, -1)}` : '';
      return [{ label, info: `(${call})${help}`, keywords: keywordsOf(source, parameters) }];
    }
    case 'defstruct':
      return [{ label, keywords: rest.map((field) => ({ label: `:${field.text}` })) }];
    case 'defenum':
      return rest.map((member) => ({ label: `${label}.${member.text}` }));
    case 'def':
    case 'defvar':
      return [{ label }];
    default:
      return [];
  }
}

/** @param {Form} list @returns {Form[]} */
function localsBoundBy({ items: [head, ...rest] }) {
  const bindings = rest[head?.text === 'defn' ? 1 : 0]?.items ?? [];
  if (head?.text === 'let' || head?.text === 'for') return bindings.filter((_, at) => at % 2 === 0);
  if (head?.text !== 'fn' && head?.text !== 'defn') return [];
  return bindings.filter((_, at) => !bindings[at - 1]?.text.startsWith(':'));
}

/**
 * Every candidate of the right sort. The editor narrows them down as the author types.
 * @param {Name[]} builtins @param {string} source
 * @param {number} at Where the word that is being typed starts, or else the cursor.
 * @returns {Offer[]}
 */
export function offersAt(builtins, source, at) {
  const forms = readForms(source);
  const around = listsAround(forms, at);
  const defined = forms
    .filter(({ items }) => items[1]?.from !== at)
    .flatMap((form) => namesDefinedBy(source, form));
  const locals = around.flatMap(localsBoundBy)
    .filter((local) => local.to < at && !isList(local))
    .map(({ text }) => ({ label: text.replace(/^:/, '') }));

  // Of two names that are spelt alike, the later one counts.
  /** @type {Map<string, Name>} */
  const names = new Map([...builtins, ...defined, ...locals].map((name) => [name.label, name]));
  const [callee, ...given] = around.at(-1)?.items ?? [];
  const keywords = (callee?.to < at ? names.get(callee.text)?.keywords ?? [] : [])
    .filter(({ label }) => !given.some(({ text, from }) => text === label && from !== at));
  return source[at] === ':' ? keywords : [...keywords, ...names.values()];
}
