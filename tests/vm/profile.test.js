// `volley run --profile`, as an author reads it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';

import { folder, stopAll, volley } from '../support/processes.js';

after(stopAll);

const SCRIPT = `(import "burst.bs")
(defn main []
  (repeat 5 (fire :speed 0) (wait 10))
  (burst)
  (wait 100))
`;
const BURST = `(defn burst []
  (repeat 3000)
  (spiral 2 :arms 40 :speed 0)) ; ééééééééééééééééééé
`;

const profile = (files, ...options) =>
  volley('run', `${folder(files)}/main.bs`, '--hash', ...options);

/** Each table as rows of instructions, bullets and place. */
const tables = (report) => report.split('\n\n').filter((part) => part.startsWith('instructions'))
  .map((table) => [...table.matchAll(/^ *(\d+) +[\d.]+% +(\d+) {2}(.*)$/gm)]
    .map(([, instructions, bullets, place]) => [Number(instructions), Number(bullets), place]));

test('it names the costly function, line and tick, and changes no hash', async () => {
  const files = { 'main.bs': SCRIPT, 'burst.bs': BURST };
  const report = await profile(files, '--profile').output();
  assert.ok(report.startsWith(await profile(files).output()));

  const [, total] = report.match(/^(\d+) instructions; 85 bullets fired, and at most 86 at once$/m);
  const [, worst] = report.match(/^The worst tick is 51: (\d+) instructions, 1\.\d% of the/m);
  const [functions, lines, worstLines] = tables(report);
  const sum = (rows) => `${rows.reduce((all, [instructions]) => all + instructions, 0)}`;
  assert.deepEqual([functions, lines, worstLines].map(sum), [total, total, worst]);

  assert.deepEqual(functions.map(([, bullets, place]) => [bullets, place.split(' ')[0]]),
    [[80, 'burst'], [5, 'main']]);
  assert.match(lines[0][2], /burst\.bs:2 {2}\(repeat 3000\)$/);
  assert.match(lines[1][2], /burst\.bs:3 {2}\(spiral 2 .*é\.\.\.$/);
  assert.deepEqual([lines[1][1], worstLines[1][1]], [80, 40]);
});

test("the manual's example is what the command prints", async () => {
  const [, command, shown] =
    readFileSync('docs/patterns.md', 'utf8').match(/```console\n\$ volley (.*)\n([^]*?)```/);
  const printed = await volley(...command.split(' ')).output();
  for (const part of shown.split('...\n')) assert.ok(printed.includes(part), printed);
});

test('a runaway loop is found, though its task fails', async () => {
  const report =
    await profile({ 'main.bs': '(defn main []\n (wait 2)\n (forever))' }, '--profile').output(1);
  assert.match(report, /^The worst tick is 3:/m);
  assert.match(tables(report)[1][0][2], /main\.bs:3 /);
});

test('a run of no ticks has an empty profile', async () => {
  assert.match(await profile({ 'main.bs': '(defn main [])' }, '--profile', '--ticks', 0).output(),
    /\n0 instructions; 0 bullets fired, and at most 0 at once\n$/);
});
