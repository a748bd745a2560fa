// The VM against its pinned traces: the same scripts must give the same states, events, errors and
// instruction counts on every tick, and the same verdicts on damaged snapshots. Stored replays
// depend on these, so a pin changes only with the simulation's version.
//
// A .txt file has a digest of each script's trace. A .gz file has its own copy of the scripts, with
// a NUL between them, so that their originals are free to change.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';

import { generateScript } from './generator.js';
import { TRACE, runTraces } from './traces.js';

const PINS = 'tests/fixtures/traces-1';

const digestOf = (trace) => createHash('sha256').update(trace).digest('hex').slice(0, 12);
const readPins = (name) => readFileSync(`${PINS}/${name}.txt`, 'utf8').trim().split('\n');

function checkPins(scripts, pins) {
  assert.equal(scripts.length, pins.length);
  const traces = runTraces(scripts, [TRACE]);
  pins.forEach((pin, index) => assert.equal(digestOf(traces[index]), pin,
    `the trace of script ${index} has changed:\n${scripts[index]}`));
}

test('generated scripts run as pinned', () => {
  const pins = readPins('generated');
  checkPins(pins.map((_, seed) => generateScript(seed)), pins);
});

for (const [name, what] of [
  ['whole', 'the benchmarks and the script of every builtin'],
  ['cases', 'the cases of the language, each as the script of a ring of shots,'],
  ['packs', 'the entries of the packs'],
]) {
  test(`${what} run as pinned`, () => {
    const scripts = gunzipSync(readFileSync(`${PINS}/${name}.gz`)).toString().split('\0');
    checkPins(scripts, readPins(name));
  });
}
