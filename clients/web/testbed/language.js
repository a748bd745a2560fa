// What CodeMirror knows of bs: its tokens, their colours, indentation, and completion.
import {
  HighlightStyle, StreamLanguage, syntaxHighlighting, syntaxTree,
} from '@codemirror/language';
import { tags } from '@lezer/highlight';

import reference from '../../../docs/builtins.md';
import { offersAt, readBuiltins } from './completion.js';

/** @import { CompletionContext } from '@codemirror/autocomplete' */
/** @import { StringStream } from '@codemirror/language' */

const WORD = /^'?[^\s()[\]";,']+/;
const WORD_BEFORE_CURSOR = /[^\s()[\]";,]+/;
const INDENT = 2;

const BUILTINS = readBuiltins(reference);

/** @param {string} word @param {boolean} isHead It follows a round bracket. */
function styleOfWord(word, isHead) {
  if (word.startsWith("'")) return 'string';
  if (word.startsWith(':')) return 'propertyName';
  if (/^([-+]?\.?\d|(true|false|nil)$)/.test(word)) return 'number';
  return isHead ? 'keyword' : 'variableName';
}

/**
 * @param {StringStream} stream
 * @param {{ depth: number, afterBracket: boolean, inString: boolean }} state
 */
function readToken(stream, state) {
  if (state.inString || stream.eat('"')) {
    stream.match(/^(\\.?|[^"\\])*/);
    state.inString = !stream.eat('"');
    return 'string';
  }
  if (stream.eatSpace()) return null;
  const isHead = state.afterBracket;
  state.afterBracket = stream.peek() === '(';
  if (stream.match(/^;.*/)) return 'comment';
  if (stream.match(WORD)) return styleOfWord(stream.current(), isHead);
  const mark = stream.next();
  if (mark === '(' || mark === '[') state.depth++;
  if (mark === ')' || mark === ']') state.depth = Math.max(state.depth - 1, 0);
  return 'bracket';
}

/** Completes a name or a keyword, and nothing else. @param {CompletionContext} context */
function complete(context) {
  const token = syntaxTree(context.state).resolveInner(context.pos, -1).name;
  if (['comment', 'string', 'number'].includes(token)) return null;
  const word = context.matchBefore(WORD_BEFORE_CURSOR);
  if (!word && !context.explicit) return null;
  const from = word?.from ?? context.pos;
  const options = offersAt(BUILTINS, context.state.doc.toString(), from);
  return { from, options, validFor: /^[^\s()[\]";,]+$/ };
}

const language = StreamLanguage.define({
  startState: () => ({ depth: 0, afterBracket: false, inString: false }),
  token: readToken,
  indent: (state) => INDENT * state.depth,
  languageData: {
    commentTokens: { line: ';' },
    closeBrackets: { brackets: ['(', '[', '"'] },
    autocomplete: complete,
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

export const bs = [language, syntaxHighlighting(colours)];
