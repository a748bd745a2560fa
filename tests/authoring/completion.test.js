// What the testbed offers at the cursor. testbed.test.js has it in the editor.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { offersAt, readBuiltins } from '../../clients/web/testbed/completion.js';

const BUILTINS = readBuiltins(readFileSync('docs/builtins.md', 'utf8'));

/** The labels for the word that starts at the `|`. */
const offers = (marked) =>
  offersAt(BUILTINS, marked.replace('|', ''), marked.indexOf('|')).map(({ label }) => label);

test('names are builtins, definitions, and the locals in scope', () => {
  const names = offers(`(defenum mood calm angry) ; (def commented 1)
(defn other [hidden] (let [gone 1] gone))
(defn main [count :pace 2] (let [a 1 b (for [i 3] (fire :dir (+ |m
(defn later [])`);
  for (const name of ['ring', 'mood.calm', 'other', 'later', 'count', 'pace', 'a', 'i']) {
    assert.ok(names.includes(name), name);
  }
  for (const name of ['hidden', 'gone', 'commented', '2', ':dir']) {
    assert.ok(!names.includes(name), name);
  }
  assert.ok(!offers('(defn |bur').includes('bur'));
});

test('keywords are those of the call in hand that it does not have yet', () => {
  assert.deepEqual(offers('(move-to (x) 2 :over 9 |:'), [':speed', ':ease', ':actor']);
  assert.deepEqual(offers('(defn f [n :spin (* 2 3)]) (fire :do (f 1 |:s))'), [':spin']);
  assert.deepEqual(offers('(defstruct pair a b) (pair :a 1 |:)'), [':b']);
  assert.deepEqual(offers('(defn fire []) (fire |:)'), []);
  assert.deepEqual(offers('|:'), []);
});
