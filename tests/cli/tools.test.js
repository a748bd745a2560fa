// The commands for authors, the manual's examples, and the files that releases have stored.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { after, test } from 'node:test';

import { Process, VOLLEY, VOLLEYD, folder, stopAll, until, volley } from '../support/processes.js';

after(stopAll);

const typed = (input, ...args) => new Process(VOLLEY, args, { input });
const SCRIPT = `(defn burst [n]
  (ring n)
  (wait 2))

(defn main []
  (for [i 3]
    (burst (+ i 1))
    (emit 'round i)))
`;

test('every command has --help and --version, and refuses an unknown option', async () => {
  const names = [...(await volley('--help').output()).matchAll(/^ {2}([a-z-]+) /gm)];
  assert.ok(names.length > 15);
  for (const [path, ...args] of [[VOLLEYD], ...names.map(([, name]) => [VOLLEY, name])]) {
    assert.match(await new Process(path, [...args, '--help']).output(), /^Usage: |\nUsage: /);
    assert.match(await new Process(path, [...args, '--version']).output(), /\d+\.\d+\.\d+/);
    await new Process(path, [...args, '--nonsense']).fails(2, /nonsense/);
  }
});

test('check, run, disasm and fmt', async () => {
  const at = folder({
    'a.bs': SCRIPT,
    'saved.bs': `\uFEFF${SCRIPT.replaceAll('\n', '\r\n').replaceAll('  ', '\t').trim()}`,
    'bad.bs': '(import "a.bs")\n(defn f [] (brust 1))',
  });
  await volley('check', `${at}/a.bs`, `${at}/bad.bs`)
    .fails(1, /bad\.bs:2:13: .*`burst`\?\n.*\n.*\^~/);
  const run = await volley('run', `${at}/a.bs`, '--ticks', 9, '--hash').output();
  assert.match(run, /tick 7: round 2\n9 ticks: 6 bullets.*\nhash [0-9a-f]{16}/);
  assert.equal(await volley('run', `${at}/saved.bs`, '--ticks', 9, '--hash').output(), run);
  await typed('(defn main [] (/ 1 0))', 'run', '-').fails(1, /division by zero[^]*in main/);
  assert.match(await volley('disasm', `${at}/a.bs`, 'burst').output(), /BUILTIN +r2 ring/);
  await volley('fmt', '--check', `${at}/a.bs`, `${at}/saved.bs`)
    .fails(1, /^[^\n]*saved\.bs is not/);
  await volley('fmt', `${at}/saved.bs`).output();
  assert.equal(readFileSync(`${at}/saved.bs`, 'utf8'), SCRIPT.replaceAll('\n', '\r\n'));
});

test('run --watch runs again when an import is saved', async () => {
  const at = folder({ 'a.bs': '(import "b.bs") (defn main [] (emit \'n n))', 'b.bs': '(def n 1)' });
  const watcher = volley('run', `${at}/a.bs`, '--watch');
  await until(() => watcher.stdout.includes('n 1'));
  writeFileSync(`${at}/b.bs`, '(def n 2)');
  await until(() => watcher.stdout.includes('n 2'));
});

test('the repl keeps definitions, and reads forms over several lines', async () => {
  const input = '(defn f [n]\n  (* n 2))\n(f 4)\n(do (wait 1) (ring 3))\n:tick 2\n:doc fan\n';
  assert.match(await typed(input, 'repl').output(),
    /defined f\n8\nrunning.*\n2 ticks: 3 bullets.*\n\(fan n/);
});

test('the debugger breaks, shows locals, and steps both ways', async () => {
  const script = `${folder({ 'a.bs': SCRIPT })}/a.bs`;
  const input =
    'break a.bs:2\nc\nc\nlocals\nwhere\nstep\nback\nlocals\ndelete\ntick 2\ntasks\nback-tick 3\n';
  const said = await typed(input, 'debug', script).output();
  assert.match(said, /tick 3, task 1, .*:2 in burst\n.*\nn = 2\n.*in burst\n.*:7 in main\n/);
  assert.match(said, /:3 in burst\n.*\ntick 3, task 1, .*:2 in burst\n.*\nn = 2\n/);
  assert.match(said,
    /after tick 4: 4 bullets.*\ntask 1 of actor 1, ready.*\nafter tick 1: 2 bullets/);
  const breaks = 'break 99\nbreak b.bs:2\nbreak 4\nbreak burst\n';
  assert.match(await typed(breaks, 'debug', script).output(),
    /no code there.*\n.*no code there.*\nbreakpoint 1 at line 6\nbreakpoint 2 at line 2\n/);
});

test('a new pack, and each built-in one, is checked, formatted and deterministic', async () => {
  const made = `${folder()}/pack`;
  await volley('new', made).output();
  await volley('new', made).fails(1, /not empty/);
  for (const pack of [made, 'sim/packs/aurora', 'sim/packs/embers', 'sim/packs/destroids']) {
    await volley('check', pack).output();
    await volley('fmt', '--check', pack).output();
    assert.match(await volley('synctest', pack, '--ticks', 1500).output(), /No desync/);
  }
  await volley('run', `${made}/main.bs`).output();
  assert.match(await volley('run', `${made}/main.bs`, '--entry', 'scouts', '--argument', 5,
    '--ticks', 45).output(), / 3 tasks/);
  writeFileSync(`${made}/more.bs`, '(defn  f [])');
  await volley('fmt', '--check', made).fails(1, /more\.bs is not formatted/);
});

test('synctest fails a pack whose script fails, or spawns a kind that is not listed', async () => {
  const synctest = (body) => volley('synctest', '--ticks', 9, folder({
    'game.json': '{"playlist": [{"run": "main"}]}', 'main.bs': `(defn main [] ${body} (wait 9))`,
  }));
  await synctest('(/ 1 0)').fails(1, /main\.bs:1:15.*division by zero/);
  await synctest("(spawn 'scuot 9 9 :do (fn [] (wait 9)))").fails(1, /`scuot`.*does not list/);
});

test('verify passes a replay that is cut short, and fails one that is damaged', async () => {
  const bytes = readFileSync('tests/fixtures/aurora-1.vrp');
  const verify = (replay) => volley('replay', 'verify', `${folder({ replay })}/replay`);
  await verify(bytes.subarray(0, 30_000)).fails(0, /cut short/);
  bytes[30_000] ^= 1;
  await verify(bytes).fails(1, /damaged/);
});

test('BulletML is imported as formatted scripts that survive rollbacks', async () => {
  const games = ['noiz2sa', 'parsec47', 'rrootage', 'tumiki-fighters'];
  const files = games.flatMap((game) => readdirSync(`/usr/share/games/${game}`, { recursive: true })
    .filter((name) => name.endsWith('.xml')).map((name) => `/usr/share/games/${game}/${name}`));
  assert.equal(files.length, 295);
  const pack = folder({ 'game.json': '{"playlist": [{"run": "main"}], "loop": true}' });
  // tests/bulletml has every one of them run and restored.
  for (const file of files.filter((_, index) => index % 30 === 0)) {
    writeFileSync(`${pack}/main.bs`, await volley('import-bulletml', file).output());
    await volley('synctest', pack, '--ticks', 300, '--depth', 2).output();
  }
  await volley('fmt', '--check', `${pack}/main.bs`).output();
  await volley('import-bulletml', `${pack}/game.json`).fails(1, /game\.json:1: malformed XML/);
});

test("BulletML's warnings go to standard error, and the script to standard output", async () => {
  const importer = volley('import-bulletml', 'tests/bulletml/outside-the-dtd.xml');
  const script = await importer.output();
  assert.match(importer.stderr, /outside-the-dtd\.xml:\d+: warning: <wait> means/m);
  await volley('run', `${folder({ 'main.bs': script })}/main.bs`, '--ticks', 60).output();
});

test('the reference is current, and the examples of the manual run', async () => {
  assert.equal(await volley('builtins').output(), readFileSync('docs/builtins.md', 'utf8'));
  const examples =
    [...readFileSync('docs/patterns.md', 'utf8').matchAll(/```clojure\n([^]*?)```/g)];
  assert.ok(examples.length >= 4);
  for (const [, source] of examples) {
    assert.match(await typed(source, 'run', '-', '--ticks', 120).output(), / [1-9]\d* bullets/);
  }
});

test('stored files of each format still open', async () => {
  const bundle = 'tests/fixtures/desync-1';
  assert.match(await volley('replay', 'verify', `${bundle}/match.vrp`).output(), /ticks agree/);
  const report = await volley('desync', bundle, '--json').result(1);
  const logs = await volley('desync', 'tests/fixtures/hashes-1.jsonl', `${bundle}/match.vrp`,
    '--json').result(1);
  assert.deepEqual([report.tick, report.field_count, logs.tick], [40, 1, 40]);
  await volley('check', 'tests/fixtures/pack-1').output();
});
