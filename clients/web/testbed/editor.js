// CodeMirror, taught about bs.
import { autocompletion, closeBrackets, completeFromList } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import {
  HighlightStyle, StreamLanguage, bracketMatching, syntaxHighlighting,
} from '@codemirror/language';
import { lintGutter, setDiagnostics } from '@codemirror/lint';
import { searchKeymap } from '@codemirror/search';
import { EditorView, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';

import reference from '../../../docs/builtins.md';

/** @typedef {{ message: string, line: number, col: number, length?: number }} Problem */

const WORD = /^[^\s()[\]";]+/;
const COMPLETIONS = [...reference.matchAll(/^\| `\(([^ )]+) ?(.*)\)` \| (.*) \|$/gm)]
  .map(([, label, parameters, help]) => ({ label, info: `(${label} ${parameters})\n${help}` }));

const language = StreamLanguage.define({
  startState: () => ({ depth: 0, calls: false }),
  token(stream, state) {
    if (stream.eatSpace()) return null;
    const { calls } = state;
    state.calls = stream.peek() === '(';
    if (stream.match(/^;.*/)) return 'comment';
    if (stream.match(/^"(\\.|[^"\\])*"?/) || stream.match(/^'[^\s()[\]]*/)) return 'string';
    if (stream.match(WORD)) {
      const word = stream.current();
      if (word.startsWith(':')) return 'propertyName';
      return /^(-?\.?\d|(true|false|nil)$)/.test(word) ? 'number' : calls ? 'keyword' : null;
    }
    state.depth += '(['.includes(stream.next() ?? '') ? 1 : -1;
    return 'bracket';
  },
  indent: (state) => 2 * Math.max(0, state.depth),
  languageData: {
    commentTokens: { line: ';' },
    closeBrackets: { brackets: ['(', '[', '"'] },
    autocomplete: completeFromList(COMPLETIONS),
  },
});

const colours = HighlightStyle.define([
  { tag: tags.comment, color: '#7482a6', fontStyle: 'italic' },
  { tag: tags.string, color: '#9be3a4' },
  { tag: tags.number, color: '#ffc477' },
  { tag: tags.propertyName, color: '#d7a6ff' },
  { tag: tags.keyword, color: '#6fb7ff' },
  { tag: tags.bracket, color: '#6b7799' },
]);

/** @param {HTMLElement} parent @param {() => void} onChange */
export function openEditor(parent, onChange) {
  const view = new EditorView({
    parent,
    extensions: [
      language, syntaxHighlighting(colours), lineNumbers(), lintGutter(), history(),
      bracketMatching(), closeBrackets(), autocompletion(), EditorView.lineWrapping,
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
      EditorView.theme({ '.cm-completionInfo': { whiteSpace: 'pre-line' } }, { dark: true }),
      EditorView.contentAttributes.of({ 'aria-label': 'The script' }),
      EditorView.updateListener.of((update) => update.docChanged && onChange()),
    ],
  });

  /** bs counts characters, and CodeMirror counts UTF-16 units. @param {Problem} problem */
  function mark({ message, line, col, length = 1 }) {
    const { doc } = view.state;
    const { from, text } = doc.line(Math.min(Math.max(line, 1), doc.lines));
    const after = (/** @type {number} */ count) => from + [...text].slice(0, count).join('').length;
    const start = Math.max(col - 1, 0);
    return { from: after(start), to: after(start + length), message };
  }

  return {
    get text() {
      return view.state.doc.toString();
    },
    /** It can be undone. */
    set text(insert) {
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } });
    },
    /** @param {Problem[]} errors @param {Problem[]} [warnings] */
    show(errors, warnings = []) {
      /** @param {Problem[]} list @param {'error' | 'warning'} severity */
      const marks = (list, severity) => list.map((each) => ({ ...mark(each), severity }));
      const all = [...marks(errors, 'error'), ...marks(warnings, 'warning')];
      view.dispatch(setDiagnostics(view.state, all));
    },
  };
}
