// The VM against the last release's: the same scripts must give the same states, events, errors and
// instruction counts on every tick, and the same verdicts on damaged snapshots.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { after, test } from 'node:test';

import { RELEASE, folder, stopAll } from '../support/processes.js';
import { generateScript } from './generator.js';
import { compareTraces } from './traces.js';

const SEEDS = Number(process.env.SCRIPT_SEEDS ?? 1000);
const RELEASED = `${folder()}/trace`;

execFileSync('cc', ['-O1', `-I${RELEASE}/include`, 'tests/vm/trace.c', `${RELEASE}/lib/libbs.a`,
  '-lm', '-o', RELEASED]);
after(stopAll);

const scriptsIn = (path) => readdirSync(path).filter((name) => name.endsWith('.bs'))
  .map((name) => readFileSync(`${path}/${name}`, 'utf8'));

const compare = (scripts) => compareTraces(scripts, [RELEASED]);

test('generated scripts run as in the release', () => {
  const ran = compare(Array.from({ length: SEEDS }, (_, seed) => generateScript(seed)));
  assert.ok(ran > 0.95 * SEEDS, `only ${ran} ran`);
});

test('benchmarks, the pinned script and the cases of the language run as in the release', () => {
  const whole = [...scriptsIn('tests/bench'), ...scriptsIn('tests/targets')];
  assert.equal(compare(whole), whole.length);

  // Here each case is the script of a ring of shots. One that defines something does not compile.
  const cases = scriptsIn('tests/vm/scripts').flatMap((file) => file.split(/^;;; .*$/m));
  assert.ok(compare(cases.map((body) => `; limits 100000 5000 20000 100000 256
    (defn main [] (ring 9 :do (fn [] ${body}\n)))`)) > cases.length / 2);
});

test('every entry of the packs runs as in the release', () => {
  const entries = ['aurora', 'embers', 'destroids', 'starter'].flatMap((name) => {
    const path = `sim/packs/${name}`;
    const source = scriptsIn(path).join('\n').replaceAll(/^\(import .*$/gm, '');
    return JSON.parse(readFileSync(`${path}/game.json`, 'utf8')).playlist.map((entry) => `${source}
      (defn hp [:actor nil] (- 1 (input 'rank))) (defn enemies [] 1)
      (defn main [] (${entry.run} ${(entry.arguments ?? []).join(' ')}))`);
  });
  assert.equal(compare(entries), entries.length);
});
