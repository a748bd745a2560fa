// What `volley synctest` and `volley desync` say of the zoo's bugs.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { after, test } from 'node:test';

import { folder, listening, SEEDED, stopAll, volley, volleyd } from '../support/processes.js';
import {
  assertTrueOf, assertVerdicts, BUGS, OTHER_ZOO, playUntilDesync, withBug, ZOO,
} from './zoo.js';

after(stopAll);

const synctest = (bug, ...args) => withBug(bug, 'synctest', '--game', ZOO, '--ticks', 300, ...args);
const explain = (bug, bundle, ...args) => withBug(bug, 'desync', bundle, '--game', ZOO, ...args);

for (const [bug, { offline, online }] of Object.entries(BUGS)) {
  test(`the verdict on ${bug}`, async () => {
    if (!online) assertTrueOf(bug, await synctest(bug, '--json').result(1));
    if (!offline) await assertVerdicts(bug, 1, 2);
  });
}

test('a correct game gets no false alarm', async () => {
  const report = await synctest('none', '--json', '--against', OTHER_ZOO).result();
  assert.deepEqual([report.tick, report.ticks, report.matches], [null, 300, 6]);
  assert.ok(report.experiments.every(({ result }) => result === 'same'));
  assert.equal(report.ruled_out.length, 9);
  assert.equal(await playUntilDesync('none', 1, OTHER_ZOO), null);
});

test('a synctest gives its pinned hash', async () => {
  const args = ['synctest', '--ticks', 100, '--seed', 3, '--json'];
  const { tick, fields, ticks, hash } = await volley(...args).result();
  assert.deepEqual({ tick, fields, ticks, hash },
    { tick: null, fields: [], ticks: 100, hash: '5d1a6d3a0c958d8d' });
});

test('a synctest says which match it was', async () => {
  assert.match(await synctest('away').output(1), /seat 1 is away with \{"reach":60\}/);
  assert.deepEqual((await synctest('hard-only', '--json').result(1)).settings, { hard: true });
});

test('a static that is set late in the first match is found', async () => {
  const report = await synctest('first-match-late', '--json', '--ticks', 800).result(1);
  assert.match(report.place, /first_late_terrain/);
});

test('two builds are compared field by field', async () => {
  for (const [bug, field] of [['libm', 'y'], ['fast-math', 'y'], ['char-sign', 'x']]) {
    await synctest(bug).output();
    const report = await synctest(bug, '--against', OTHER_ZOO, '--json').result(1);
    assert.match(report.fields[0].name, new RegExp(`^animals\\[id \\d+\\]\\.${field}$`));
    assert.notEqual(report.fields[0].game, report.fields[0].against);
    assert.deepEqual([report.experiment, report.against_build.game_build],
      ['against', 'zoo 1.0 <other>']);
  }
  await volley('synctest', '--against', ZOO).fails(2, /the game 'zoo', not a build of 'shooter'/);
});

test('a game that breaks gives a report, and no verdict', async () => {
  for (const [bug, note] of [['crash', /crashed \(Abort/], ['exit', /exited \(status 0\)/]]) {
    const report = await synctest(bug, '--json').result(1);
    assert.deepEqual([report.tick, report.verdict], [50, null]);
    assert.match(report.note, note);
  }
  assert.match(await synctest('hang', '--timeout', 1).output(1), /hung \(no\s+progress in 1 s\)/);

  const onGuesses = await synctest('bad-input', '--json').result(1);
  assert.equal(onGuesses.verdict, null);
  assert.match(onGuesses.cause, /any bytes as an input/);

  const report = await explain('crash', await playUntilDesync('draw', 1), '--json').result(1);
  assert.deepEqual([report.tick, report.verdict], [150, null]);
  assert.match(report.shown_by, /at tick 50 the game crashed/);
});

test('what a game prints stays out of the JSON', async () => {
  const run = synctest('chatter', '--json', '--ticks', 50);
  assert.equal(JSON.parse(await run.output()).tick, null);
  assert.match(run.stderr, /"debug"/);
});

test('a stripped module gives the address of its static', async () => {
  const stripped = `${folder()}/zoo.so`;
  execFileSync('strip', ['-o', stripped, ZOO]);
  const [found] =
    (await withBug('first-match', 'synctest', '--game', stripped, '--json').result(1)).statics;
  const listed = /^(\w+) b \S*first_terrain/m.exec(execFileSync('nm', [ZOO]));
  assert.deepEqual(found, { address: parseInt(listed[1], 16), confirmed: true });
});

test('a fault that did not make the desync is told apart', async () => {
  const report = await explain('first-match', await playUntilDesync('draw', 3), '--json').result(1);
  assert.equal(report.verdict, 'outside');
  assert.match(report.other_fault, /after another in one process/);
});

test('a build is blamed only if the two sides have different ones', async () => {
  const bundle = await playUntilDesync('libm', 1);
  const asClient = await withBug('libm', 'desync', bundle, '--game', OTHER_ZOO, '--json').result(1);
  assert.equal(asClient.verdict, 'client');
  assert.match(await explain('libm', bundle).output(1), /client .*game zoo 1\.0 <other>, .*module/);

  const facts = JSON.parse(readFileSync(`${bundle}/bundle.json`));
  writeFileSync(`${bundle}/bundle.json`,
    JSON.stringify({ ...facts, client_build: facts.server_build }));
  const report = await explain('libm', bundle, '--json').result(1);
  assert.equal(report.verdict, null);
  assert.ok(report.ruled_out.includes('statics') && report.ruled_out.includes('unsaved state'));
});

test('bundles are grouped by field and by the build of the game', async () => {
  const data = folder();
  const bundles = [[1, ZOO], [2, ZOO], [1, OTHER_ZOO], [3, ZOO]];
  for (const [index, [seed, client]] of bundles.entries()) {
    cpSync(await playUntilDesync('draw', seed, client), `${data}/${index}`, { recursive: true });
  }
  rmSync(`${data}/3/client.evidence`);
  const { groups } = await explain('draw', data, '--json').result(1);
  assert.deepEqual(groups.map(({ field, bundles: names }) => [field, names]),
    [['world.random', ['0', '1']], ['world.random', ['2']], ['(not known)', ['3']]]);
  assert.match(groups[1].client_build, /zoo 1\.0 <other>/);
  assert.match((await explain('draw', `${data}/3`, '--json').result(1)).note, /sent no evidence/);

  assert.match((await volley('desync', `${data}/0`, '--json').result(2)).error, /the game 'zoo'/);
  writeFileSync(`${data}/0/client.evidence`, 'x');
  assert.match((await explain('draw', `${data}/0`, '--json').result(2)).error, /damaged/);
});

test('a real server and real bots leave bundles with true verdicts', async () => {
  await Promise.all(['static-counter', 'unsaved-counter', 'fast-math'].map(async (bug) => {
    const server =
      await listening(volleyd([...SEEDED, '--game', ZOO, '--data', folder()], { ZOO_BUG: bug }));
    const relay = volley('relay', '--port', 0, '--connect', server.address, '--delay', 40,
      '--loss', 2);
    const { port } = await relay.event('listening');
    for (const seed of [1, 2]) {
      withBug(bug, 'bot', '--game', BUGS[bug].client ?? ZOO, '--connect', `127.0.0.1:${port}`,
        '--match', 'm', '--seed', seed);
    }
    const { path } = await server.event('bundle');
    assertTrueOf(bug, await explain(bug, path, '--json').result(1));
  }));
});
