// No script can tell a batch from the interpreter, which takes every turn while a hook is set.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { generateScript } from './generator.js';
import { TRACE, compareTraces } from './traces.js';

const SEEDS = 60;
const ONE_BY_ONE = [TRACE, '--one-by-one'];

/** A ring of shots that each run this after every wait, under these limits. */
const ring = (turn, limits = '4000000 1000000 1000000 1000000 256') => `; limits ${limits}
  (defstruct pair left right)
  (defvar shared 1)
  (defn deep [n] (if (> n 0) (deep (- n 1)) (wait 1)))
  (defn shot [] (let [kept nil] (forever (wait 1) ${turn} kept)))
  (defn main [] (ring 20 :speed 0.5 :do shot) (wait 999))`;

const FEW = '(= (mod (self) 9) 0)';

test('generated scripts', () => {
  const scripts = Array.from({ length: SEEDS }, (_, seed) => generateScript(1e6 + seed));
  assert.equal(compareTraces(scripts, ONE_BY_ONE), SEEDS);
});

test('a turn changes what later turns read, or stops a motion', () => {
  const scripts = [
    `(when ${FEW} (set! shared (+ shared 1))) (set-dir shared)`,
    `(when ${FEW} (set-dir (rand 90) :actor (+ (self) 1))) (set-dir (+ (dir) 1))`,
    `(when ${FEW} (vanish :actor (+ (self) (age)))) (set-dir (age))`,
    `(when (and ${FEW} (> (age) 5)) (cancel)) (set-dir (age))`,
    '(if (= (age) 1) (move-to 9 9 :over 50) (set-speed 1))',
    '(if (= (age) 1) (set-dir 9 :over 50) (set-dir 1))',
    '(set-dir (age)) (set-speed (sin (dir :actor nil)))',
  ].map((turn) => ring(turn));
  assert.equal(compareTraces(scripts, ONE_BY_ONE), scripts.length);
});

test('each limit is met by the same shot', () => {
  const around = (low, high, make) => Array.from({ length: high - low }, (_, i) => make(low + i));
  const scripts = [
    ...around(150, 165, (limit) => ring('(set-dir (rand 9))', `${limit} 9999 9999 9999 9`)),
    ...around(440, 450, (limit) => ring('(repeat (+ 420 (age)))', `99999 ${limit} 9999 9999 9`)),
    ...around(170, 185, (limit) =>
      ring('(set! kept (pair :left [(age)] :right 1))', `99999 9999 ${limit} 9999 9`)),
    ...around(300, 315, (limit) => ring('(deep 2)', `99999 9999 9999 ${limit} 9`)),
    ...around(2, 12, (limit) => ring('(deep (mod (age) 11))', `99999 9999 9999 9999 ${limit}`)),
  ];
  assert.equal(compareTraces(scripts, ONE_BY_ONE), scripts.length);
});
