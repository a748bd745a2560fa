// The editor: CodeMirror, set up for bs.
import {
  acceptCompletion, autocompletion, closeBrackets, closeBracketsKeymap, insertBracket,
  moveCompletionSelection, selectedCompletion,
} from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { bracketMatching } from '@codemirror/language';
import { lintGutter, setDiagnostics } from '@codemirror/lint';
import { searchKeymap } from '@codemirror/search';
import { EditorState } from '@codemirror/state';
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

/** @param {EditorView} view @param {string} text */
function typeOverSelection({ state, dispatch }, text) {
  dispatch(insertBracket(state, text) ??
    state.update(state.replaceSelection(text), { userEvent: 'input.type', scrollIntoView: true }));
}

// CodeMirror leaves typing to the browser, and Chromium takes seconds to delete a selection of many
// coloured words. So the editor replaces a selection itself.
const selectionReplacer = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== 'insertText' || !data || view.state.selection.main.empty) return false;
    typeOverSelection(view, data);
    return true;
  },
  compositionstart(_, view) {
    if (!view.state.selection.main.empty) view.dispatch(view.state.replaceSelection(''));
  },
});

/**
 * @param {HTMLElement} parent @param {string} doc
 * @param {(text: string) => void} onEdit Told of each change but those of `open`.
 */
export function openEditor(parent, doc, onEdit) {
  const extensions = [
    bs, lineNumbers(), lintGutter(), history(), bracketMatching(), closeBrackets(),
    highlightSpecialChars(), EditorView.lineWrapping, selectionReplacer,
    // Nothing is chosen until the author chooses it, so Enter at the end of a word is a new line.
    autocompletion({ selectOnOpen: false }),
    keymap.of([
      { key: 'Tab', run: acceptChosenOrFirst },
      ...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, ...searchKeymap,
    ]),
    EditorView.theme({ '.cm-completionInfo': { whiteSpace: 'pre-line' } }, { dark: true }),
    EditorView.contentAttributes.of({ 'aria-label': 'The script' }),
    EditorView.updateListener.of(({ docChanged, state }) => {
      if (docChanged) onEdit(state.doc.toString());
    }),
  ];
  const view = new EditorView({ parent, doc, extensions });

  return {
    text: () => view.state.doc.toString(),
    /** Undo does not lead back to the last script. @param {string} script */
    open: (script) => view.setState(EditorState.create({ doc: script, extensions })),
    /** Undo takes it back. @param {string} insert */
    edit: (insert) => view.dispatch(
      { changes: { from: 0, to: view.state.doc.length, insert }, userEvent: 'format' }),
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
