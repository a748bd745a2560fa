// The TextMate grammar, in the engine that VS Code uses, found as VS Code finds it.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { test } from 'node:test';

import oniguruma from 'vscode-oniguruma';
import textmate from 'vscode-textmate';

import { volley } from '../support/processes.js';

const readJson = (name) => JSON.parse(readFileSync(`clients/editors/vscode/${name}`, 'utf8'));
const { grammars: [entry], languages: [language] } = readJson('package.json').contributes;

const engine = createRequire(import.meta.url).resolve('vscode-oniguruma/release/onig.wasm');
const grammar = await new textmate.Registry({
  onigLib: oniguruma.loadWASM(readFileSync(engine)).then(() => oniguruma),
  loadGrammar: async () => readJson(entry.path),
}).loadGrammar(entry.scopeName);

/** Each token but white space, as its text and its innermost scope. */
function tokenize(source) {
  let state = textmate.INITIAL;
  return source.split('\n').flatMap((line) => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    state = ruleStack;
    return tokens.map(({ startIndex, endIndex, scopes }) =>
      [line.slice(startIndex, endIndex), scopes.at(-1)]).filter(([text]) => /[^ \t,]/.test(text));
  });
}

test('each kind of token has its scope', () => {
  const scopes = new Map(tokenize(`(defn spin-2 [n] ; a "note"
    "two ; \\n\\q
lines" (defstruct post) (defvar heat -.5e3) (waiter nil nil? a-1 2x (:x p) (- 'orb:2)\u3000`));
  for (const [text, scope] of Object.entries({
    'defn': 'storage.type', 'spin-2': 'entity.name.function', 'n': 'variable',
    '; a "note"': 'comment', 'two ; ': 'string', 'lines': 'string',
    '\\n': 'constant.character.escape', '\\q': 'invalid', 'post': 'entity.name.type',
    'heat': 'variable.other.global', '-.5e3': 'constant.numeric', 'nil': 'constant.language',
    'waiter': 'entity.name.function.call', '-': 'entity.name.function.call', 'nil?': 'variable',
    'a-1': 'variable', '2x': 'invalid', ':x': 'entity.other.attribute-name',
    "'orb:2": 'constant.other.symbol', '\u3000': 'invalid',
  })) assert.ok(scopes.get(text)?.startsWith(scope), `${text} is ${scopes.get(text)}`);
});

test("the grammar's keywords are the compiler's forms", async () => {
  const [, forms, ...others] = (await volley('builtins').output()).split('\n## ');
  const names = (table) => [...table.matchAll(/^\| `\(([^ )]+)/gm)].map(([, name]) => name);
  const isKeyword = (name) => /^(keyword|storage)/.test(tokenize(`(${name} a)`)[1][1]);
  assert.ok(names(forms).length > 20);
  assert.deepEqual(names(forms).filter((name) => !isKeyword(name)), []);
  assert.deepEqual(names(others.join('\n')).filter(isKeyword), []);
});

test('every token of the built-in packs is known, and is one word to the editor', () => {
  const word = new RegExp(`^(${readJson(language.configuration).wordPattern})$`);
  const tokens = readdirSync('sim/packs', { recursive: true }).filter((name) => /\.bs$/.test(name))
    .flatMap((name) => tokenize(readFileSync(`sim/packs/${name}`, 'utf8')));
  assert.ok(tokens.length > 1000);
  for (const [text, scope] of tokens) {
    assert.doesNotMatch(scope, /^(invalid|source)/, text);
    if (!/^(comment|string|punctuation)/.test(scope)) assert.match(text, word);
  }
});
