// The editor: CodeMirror, set up for bs.
import {
  acceptCompletion, autocompletion, closeBrackets, closeBracketsKeymap, moveCompletionSelection,
  selectedCompletion,
} from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { bracketMatching } from '@codemirror/language';
import { lintGutter, setDiagnostics } from '@codemirror/lint';
import { searchKeymap } from '@codemirror/search';
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from '@codemirror/view';

import { bs } from './language.js';

/** @import { Text } from '@codemirror/state' */
/** @import { Problem } from './tape.js' */

/** @typedef {ReturnType<typeof openEditor>} Editor */

/** @param {EditorView} view */
function acceptChosenOrFirst(view) {
  if (!selectedCompletion(view.state)) moveCompletionSelection(true)(view);
  return acceptCompletion(view);
}

/** bs counts characters, and CodeMirror UTF-16 units. @param {Text} doc @param {Problem} problem */
function locate(doc, { message, line, col, length = 1 }) {
  const { from, text } = doc.line(Math.min(Math.max(line, 1), doc.lines));
  const after = (/** @type {number} */ count) => from + [...text].slice(0, count).join('').length;
  const start = Math.max(col - 1, 0);
  return { from: after(start), to: after(start + length), message };
}

/**
 * @param {HTMLElement} parent @param {string} doc
 * @param {(text: string) => void} onEdit Told of each change but those of `open`.
 */
export function openEditor(parent, doc, onEdit) {
  const view = new EditorView({
    parent,
    doc,
    extensions: [
      bs, lineNumbers(), lintGutter(), history(), bracketMatching(), closeBrackets(),
      highlightSpecialChars(), EditorView.lineWrapping,
      // Nothing is chosen until the author chooses it, so Enter at the end of a word is a new line.
      autocompletion({ selectOnOpen: false }),
      keymap.of([
        { key: 'Tab', run: acceptChosenOrFirst },
        ...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, ...searchKeymap,
      ]),
      EditorView.theme({ '.cm-completionInfo': { whiteSpace: 'pre-line' } }, { dark: true }),
      EditorView.contentAttributes.of({ 'aria-label': 'The script' }),
      EditorView.updateListener.of(({ docChanged, transactions, state }) => {
        const opened = transactions.some((each) => each.isUserEvent('open'));
        if (docChanged && !opened) onEdit(state.doc.toString());
      }),
    ],
  });
  const text = () => view.state.doc.toString();

  /** Undo takes it back. @param {string} insert @param {string} userEvent */
  function replaceAll(insert, userEvent) {
    if (insert === text()) return;
    view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, userEvent });
  }

  return {
    text,
    /** @param {string} script */
    open: (script) => replaceAll(script, 'open'),
    /** @param {string} script */
    edit: (script) => replaceAll(script, 'format'),
    /** @param {{ errors: Problem[], warnings: Problem[] }} problems */
    mark({ errors, warnings }) {
      /** @param {Problem[]} list @param {'error' | 'warning'} severity */
      const marks = (list, severity) =>
        list.map((problem) => ({ ...locate(view.state.doc, problem), severity }));
      const all = [...marks(errors, 'error'), ...marks(warnings, 'warning')];
      view.dispatch(setDiagnostics(view.state, all));
    },
  };
}
