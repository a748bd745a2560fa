// `volley lsp`, message by message. neovim.test.js has it with a real editor.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { afterEach, test } from 'node:test';

import { BUILD, Process, VOLLEY, folder, stopAll, until } from '../support/processes.js';
import { Client, positionOf, textIn, uriOf } from './lsp-client.js';

const SCRATCH = 'untitled:Untitled-1';
const CONFIG = `{
  "kinds": {
    "pellet": { "radius": 3 },
    "drone": { "health": 8 }
  },
  "inputs": { "fury": 2 },
  "playlist": [{ "run": "main" }]
}`;
const PACK = {
  'game.json': CONFIG,
  'main.bs': '(import "common.bs")\n(import "waves.bs")\n(defn main [] (wave))\n',
  'common.bs': '; 🚀\n(def 🚀 1) (defn burst [n :spin 0] "Fires a burst." (ring n :turn spin))\n',
  'waves.bs': '(defn wave [] (burst 3))\n',
};

let client;
afterEach(() => client?.stop().finally(stopAll).finally(() => (client = undefined)));

async function start(args = [], capabilities = {}) {
  client = new Client(...args);
  await client.request('initialize', { capabilities });
  client.notify('initialized', {});
}

const messages = (diagnostics) => diagnostics.map(({ message }) => message).join('\n');
const complete = async (marked, path = SCRATCH) =>
  (await client.ask('completion', path, marked)).map(({ label }) => label);
const hover = async (marked, path = SCRATCH) =>
  (await client.ask('hover', path, marked))?.contents.value;
const about = (method, path = SCRATCH) =>
  client.call(`textDocument/${method}`, { textDocument: { uri: uriOf(path) } });

test('diagnostics follow each change, in UTF-16 columns, however lines end', async () => {
  await start();
  for (const [first, end] of [['', '\n'], ['\ufeff', '\r\n'], ['', '\r']]) {
    const text = `${first}(defn a [] "🚀é" (rign 3))${end}(defn main []${end}\t"🚀🚀" 弾🚀)`;
    const found = await client.write(SCRATCH, text);
    assert.deepEqual(found.map(({ range }) => textIn(text, range)), ['rign', '弾🚀']);
    assert.match(found[0].message, /did you mean `ring`/);
  }
  const [unused] = await client.write(SCRATCH, '(defn main [] (let [idle 1] 2))');
  assert.equal(unused.severity, 2);
  assert.match(messages(await client.write(SCRATCH, '(def a (/ 1 0))')), /division by zero/);
  assert.match(messages(await client.write(SCRATCH, '(def a (forever))')), /wait|instructions/);
  assert.deepEqual(await client.write(SCRATCH, ''), []);
});

test('a script is checked with its pack, and with what is not yet saved', async () => {
  await start();
  const pack = folder(PACK);
  const of = (name) => messages(client.diagnostics.get(uriOf(`${pack}/${name}`)));
  assert.deepEqual(await client.write(`${pack}/waves.bs`, PACK['waves.bs']), []);
  await client.write(`${pack}/common.bs`, '(defn blast [n] n)');
  assert.match(of('waves.bs'), /unknown name `burst`/);
  assert.match(of('main.bs'), /^waves\.bs:1: unknown name `burst`/);

  client.notify('textDocument/didClose', { textDocument: { uri: uriOf(`${pack}/common.bs`) } });
  await client.settle();
  assert.deepEqual([of('waves.bs'), of('main.bs')], ['', '']);

  await client.write(`${pack}/main.bs`, PACK['main.bs'].replace('defn main', 'defn start'));
  const [missing] = client.diagnostics.get(uriOf(`${pack}/game.json`));
  assert.match(missing.message, /^"playlist\[0\].run": no script defines `main`/);
  assert.match(textIn(CONFIG, missing.range), /"playlist"/);

  rmSync(`${pack}/common.bs`);
  client.notify('workspace/didChangeWatchedFiles', { changes: [] });
  await client.settle();
  assert.match(of('main.bs'), /cannot import "common.bs"/);
  assert.equal(of('game.json'), '');
});

test('a file with more problems than are shown says so', async () => {
  await start();
  const kinds = Array.from({ length: 120 }, (_, i) => `(fire :kind 'k${i})`).join('\n');
  const found = await client.write(`${folder(PACK)}/waves.bs`, `(defn wave []\n${kinds})`);
  assert.equal(found.length, 101);
  assert.match(found[100].message, /more problems than are shown/);
});

test('the packs that are built in have no diagnostics, file by file', async () => {
  await start();
  const scripts =
    readdirSync('sim/packs', { recursive: true }).filter((name) => /\.bs$/.test(name));
  assert.ok(scripts.length > 10);
  for (const name of scripts) {
    const path = resolve('sim/packs', name);
    await client.write(path, readFileSync(path, 'utf8'));
  }
  assert.deepEqual([...client.diagnostics.values()].flat(), []);
});

test('a file that changes on disk is noticed, though the editor says nothing', async () => {
  await start();
  const pack = folder({ ...PACK, 'waves.bs': '(defn wave [] (brust 3))' });
  const found = () => messages([...client.diagnostics.values()].flat());
  await client.write(`${pack}/main.bs`, PACK['main.bs']);
  assert.match(found(), /brust/);
  writeFileSync(`${pack}/waves.bs`, PACK['waves.bs']);
  await until(() => found() === '');
  rmSync(`${pack}/waves.bs`);
  await until(() => /cannot import|No such file/.test(found()));
});

test('imports may go round in a circle, through links, and down long paths', async () => {
  await start();
  const top = folder();
  const deep = `${top}/${'é %41#'.repeat(20)}/${'d'.repeat(200)}`;
  mkdirSync(deep, { recursive: true });
  symlinkSync(deep, `${top}/link`);
  writeFileSync(`${deep}/b.bs`, '\ufeff(import "a.bs")\r\n(defn b [] (a))');
  const text = '(import "./b.bs") (defn a [] (b|))';
  const { uri } = await client.ask('definition', `${top}/link/a.bs`, text);
  assert.equal(uri, uriOf(`${deep}/b.bs`));
  assert.deepEqual([...client.diagnostics.values()].flat(), []);
  assert.match(messages(await client.write(`${top}/c.bs`, '(import "link")')), /is not a file/);
});

test('completion offers what fits the place, in a script that is not finished', async () => {
  await start();
  const names = await complete(`(defenum mood calm angry)
(defn other [hidden] (let [gone 1] gone))
(defn main [count :pace 2] (let [a 1 b (for [i 3] (fire :dir (+ m|
(defn later [])`);
  for (const name of ['ring', 'spiral', 'forever', 'hp', 'mood.calm', 'later', 'count', 'pace', 'a',
    'i', 'nil']) assert.ok(names.includes(name), name);
  for (const name of ['hidden', 'gone', 'b', ':dir']) assert.ok(!names.includes(name), name);
  const hidden = await complete('(defn ring []) (def a (r|))');
  assert.equal(hidden.filter((name) => name === 'ring').length, 1);

  assert.deepEqual(await complete('(defn main [] (set-dir 9 :over (f 1) :|'), [':actor', ':ease']);
  assert.ok((await complete('(defn main [] (fan 3 |))')).includes(':step'));
  assert.deepEqual(await complete('(defn f [a :wide 1]) (def b (f 1 :w|))'), [':wide']);
  assert.deepEqual(await complete('(defstruct post x y) (def a (post :x 1 :|))'), [':y']);
  assert.deepEqual(await complete('(defstruct post x y) (defn f [p] (:| p))'), [':x', ':y']);
  assert.deepEqual(await complete("(def a (ease 'i| 1))"), ["'in", "'in-out", "'linear", "'out"]);
  assert.deepEqual(await complete("(defn f [] (emit 'a) (fire :tags 'b) (cancel :tags '|))"),
    ["'b"]);
  for (const quiet of ['; (ri|', '(f ; ri|\n)', '(def a "ri|")', '(def a "ri|', '(def a 1|)']) {
    assert.deepEqual(await complete(quiet), [], quiet);
  }

  const text = '(defn f [] "🚀" (fire :min-s';
  const items = await client.ask('completion', SCRATCH, `${text}|`);
  assert.equal(textIn(text, items[0].textEdit.range), ':min-s');
});

test("a pack's kinds are offered, explained, found and checked", async () => {
  await start();
  const pack = folder(PACK);
  const waves = `${pack}/waves.bs`;
  for (const call of ["fire :kind '|", "spawn 'd|"]) {
    assert.deepEqual(await complete(`(defn wave [] (${call}`, waves), ["'drone", "'pellet"]);
  }
  assert.deepEqual(await complete("(defn wave [] (input '|))", waves), ["'fury"]);
  const using = "(defn wave [] (spawn 'dro|ne 1 2))";
  assert.match(await hover(using, waves), /"health":8/);
  const { uri, range } = await client.ask('definition', waves, using);
  assert.deepEqual([uri, textIn(CONFIG, range)], [uriOf(`${pack}/game.json`), 'drone']);
  assert.equal(messages(await client.write(waves, "(defn wave [] (fire :kind 'pelet))")),
    "game.json has no kind `pelet`; did you mean `'pellet`?");
});

test('hover and signature help come from the builtin table and from doc strings', async () => {
  await start([], { textDocument: { signatureHelp: { signatureInformation:
    { parameterInformation: { labelOffsetSupport: true } } } } });
  const waves = `${folder(PACK)}/waves.bs`;
  assert.match(await hover('(defn f [] (r|ing 3))'), /\(ring n :dir \(aim\)[^]*round the circle/);
  assert.match(await hover('(defn f [] (fan 3 :st|ep 1))'), /:step 15/);
  assert.match(await hover('(defn f [ring] r|ing)'), /A local/);
  assert.match(await hover('(def top 400) (def a to|p)'), /\(def top 400\)/);
  assert.match(await hover('(defn wave [] (bur|st 3))', waves), /\(burst n :spin 0\)[^]*a burst/);
  assert.equal(await hover('(defn f [] unk|nown)'), undefined);
  const markup = await client.ask('hover', SCRATCH, '(defn |f [] "![](a) <b>" 1)');
  assert.equal(markup.contents.kind, 'plaintext');

  for (const [call, expected] of [
    ['(move-to |', 'x'], ['(move-to (+ 1 2) |', 'y'], ['(move-to 1 2 :over |', ':over nil'],
    ['(move-to 1 2 :ease (f) :speed 3| :over 1)', ':speed nil'],
    ['(move-to 1 2 :over 3 |', undefined],
    ['(conj [1 |2] 3)', 'vector'], ['(max 1 2 3 |', '...'], ['(🚀 1 |', 'é'],
  ]) {
    const help = await client.ask('signatureHelp', SCRATCH, `(defn 🚀 [a ; b\n é])\n(def f ${call}`);
    const [{ label, parameters }] = help.signatures;
    const active = parameters[help.activeParameter];
    assert.equal(active && label.slice(...active.label), expected, call);
  }
});

test('a definition is found in another file, or in the nearest scope', async () => {
  await start();
  const pack = folder(PACK);
  const found = await client.ask('definition', `${pack}/waves.bs`, '(defn wave [] (|burst 3');
  assert.equal(found.uri, uriOf(`${pack}/common.bs`));
  assert.equal(textIn(PACK['common.bs'], found.range), 'burst');
  const file = await client.ask('definition', `${pack}/main.bs`, '(import "wa|ves.bs")');
  assert.equal(file.uri, uriOf(`${pack}/waves.bs`));

  // `^` is where the name is defined.
  for (const marked of ['(defn f [^a] (let [a a|] a))', '(defn f [a] (let [^a a] (fn [] a|)))',
    '(defenum m x ^y) (def a m.y|)', '(def a (b|)) (defn ^b [])']) {
    const { range } = await client.ask('definition', SCRATCH, marked.replace('^', ''));
    assert.equal(range.start.character, marked.replace('|', '').indexOf('^'), marked);
  }
  assert.equal(await client.ask('definition', SCRATCH, '(def a (si|n 1))'), null);
});

test('symbols are listed for a document, and for all that is open', async () => {
  await start();
  await client.write(SCRATCH,
    '(def a 1)\n(defn b [] (\n(defvar c 1) (defstruct d x) (defenum e f)');
  const { result } = await about('documentSymbol');
  assert.equal(result.map(({ name, kind }) => `${name}:${kind}`).join(' '),
    'a:14 b:12 c:13 d:23 e:10 e.f:22');
  const pack = folder(PACK);
  await client.write(`${pack}/main.bs`, PACK['main.bs']);
  await client.write(`${pack}/waves.bs`, PACK['waves.bs']);
  const found = await client.request('workspace/symbol', { query: 'urs' });
  assert.deepEqual(found.map(({ location }) => location.uri), [uriOf(`${pack}/common.bs`)]);
});

test('formatting is that of `volley fmt`, and never undoes a change that was lost', async () => {
  await start();
  const text = '(defn   main []\r\n(fire)) ; 🚀';
  await client.write(SCRATCH, text);
  const [{ range, newText }] = (await about('formatting')).result;
  assert.deepEqual(range, { start: positionOf(text, 0), end: positionOf(text, text.length) });
  const printed = await new Process(VOLLEY, ['fmt', '-'], { input: text }).output();
  assert.deepEqual(newText.split('\r\n'), printed.split('\n'));
  assert.equal(newText, '(defn main []\r\n  (fire)) ; 🚀\r\n');
  await client.write(SCRATCH, newText);
  assert.deepEqual((await about('formatting')).result, []);
  await client.write(SCRATCH, '(defn  main [');
  assert.equal((await about('formatting')).result, null);

  await client.write(SCRATCH, '(def a "\0")');
  assert.match(client.remarks.at(-1).params.message, /NUL/);
  assert.match((await about('formatting')).error.message, /may have been lost/);
  await client.write(SCRATCH, '(def 🚀  1)');
  const between = { start: { line: 0, character: 9 }, end: { line: 0, character: 10 } };
  client.notify('textDocument/didChange',
    { textDocument: { uri: SCRATCH }, contentChanges: [{ range: between, text: '234' }] });
  assert.equal((await about('formatting')).result[0].newText, '(def 🚀 234)\n');
});

test("with --game, the builtins are that game's", async () => {
  await start(['--game', `${BUILD}/tests/authoring/weather.so`, '--stdio']);
  const path = `${folder({ 'game.json': '{"wind": 3}' })}/main.bs`;
  assert.equal(messages(await client.write(path, '(defn f [] (gust 1) (hp))')),
    'unknown name `hp`');
  assert.deepEqual(await complete('(defn f [] (gust 1 :|', path), [':swirl']);
  assert.match(await hover('(defn f [] (gu|st 1))', path), /Blows the shots aside/);
});

test('every question has an answer at every stage of typing a script', async () => {
  await start();
  const script = `(import "x.bs") (defstruct p x) (defenum e a)
(defn f "é\\"" [a :b [1]] ; c\n (let [v (fn [q] (:x q))] (for [i 2] (fire :kind 'k {))))`;
  for (let typed = 0; typed <= script.length; typed++) {
    const marked = `${script.slice(0, typed)}|`;
    for (const method of ['completion', 'hover', 'signatureHelp', 'definition', 'documentSymbol']) {
      await client.ask(method, SCRATCH, marked);
    }
  }
  assert.match(messages(await client.write(SCRATCH, '(f '.repeat(1e5))), /nest more than 128/);
  assert.equal(await hover(`${'(f '.repeat(1e3)}|`), undefined);
  assert.deepEqual(client.remarks, []);
});

test('a wrong message is refused, and the next is served', async () => {
  client = new Client();
  assert.equal((await client.call('shutdown')).error.code, -32002);
  await client.request('initialize', {});
  assert.equal((await client.call('textDocument/rename', {})).error.code, -32601);
  client.sendText('{"id": ');
  client.sendText('[]');
  client.notify('textDocument/didOpen', {});
  await client.write(SCRATCH, '(def a 1)');
  assert.deepEqual(client.remarks.filter(({ error }) => error).map(({ error }) => error.code),
    [-32700, -32600]);
  assert.equal((await about('hover')).error.code, -32602);
  assert.equal((await about('hover', '/not/open.bs')).result, null);
  const far = { textDocument: { uri: SCRATCH }, position: { line: 9, character: 1e9 } };
  assert.equal(await client.request('textDocument/hover', far), null);

  await new Process(VOLLEY, ['lsp'], { input: 'hello\n\n' }).fails(1, /no Content-Length/);
  await new Process(VOLLEY, ['lsp'], { input: 'Content-Length: 99999999999\r\n\r\n{' })
    .fails(1, /without `shutdown`/);
});
