// The JavaScript package, as npm delivers it.
import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';

import { BUILD, Process, VOLLEY, folder, stopAll } from '../support/processes.js';

after(stopAll);

const PACKAGE = `${BUILD}/clients/web/pkg`;
const { default: init, Flag, LaserPhase, Vm, format, simVersion } =
  await import(pathToFileURL(`${PACKAGE}/bs.js`));
await assert.rejects(init({ module_or_path: new Uint8Array(4) }));
await init({ module_or_path: readFileSync(`${PACKAGE}/bs_bg.wasm`) });

function running(source) {
  const vm = new Vm(1);
  vm.setBounds(-32, -32, 416, 480);
  vm.setTarget(192, 64);
  assert.ok(vm.load(source).ok && vm.spawn('main', 192, 224).ok);
  return vm;
}

test('it is small, and gives the native hash', async () => {
  assert.ok(statSync(`${PACKAGE}/bs_bg.wasm`).size < 280_000);
  const vm = running(readFileSync('tests/targets/everything.bs', 'utf8'));
  for (let i = 0; i < 600; i++) vm.tick();
  const native =
    await new Process(VOLLEY, ['run', 'tests/targets/everything.bs', '--hash']).output();
  assert.ok(native.endsWith(`hash ${vm.stateHash()}\n`));
  assert.deepEqual([vm.tickCount(), simVersion()], [600, 1]);
});

test('results have their shapes', () => {
  const vm = new Vm(1);
  const { ok, errors: [error] } = vm.load('(defn é [] (rign 1))', { name: 'a.bs' });
  assert.deepEqual([ok, error.file, error.line, error.col, error.length],
    [false, 'a.bs', 1, 13, 4]);
  const loaded = vm.load('(import "b") (defn f [a] (let [c 1] b))', { resolve: () => '(def b 2)' });
  assert.deepEqual([loaded.names, loaded.warnings.length], [['b', 'f'], 1]);
  assert.throws(() => vm.load('(import "c")', { resolve: () => assert.fail('mine') }), /mine/);
  assert.deepEqual(vm.names(), [{ name: 'f', arity: 1 }]);
  assert.deepEqual(vm.spawn('f', 0, 0, new Float64Array([1]), 'boss'), { ok: true, id: 1 });
  assert.equal(vm.spawn('f', NaN, 0).ok, false);
  assert.deepEqual(vm.eval('(f 1)', 0, 0), { ok: true, kind: 'value', value: '2' });
  assert.equal(vm.eval('(wait 1)').kind, 'running');
  assert.deepEqual(vm.eval('(def z 1)').names, ['z']);
  assert.throws(() => vm.setInput('a', Infinity), RangeError);
  assert.deepEqual(format('( a  b )'), { ok: true, text: '(a b)\n' });
  assert.equal(format('(').errors[0].line, 1);
});

test('events, views, snapshots and freeing', () => {
  const vm = running(`(defn main [] (emit 'go (beat)) (fire :kind 'orb :tags 'a :delay 9) (laser)
    (wait 1) (ring 100000 :cancellable false) (/ 1 0))`);
  vm.setBeat(60, -60);
  vm.tick();
  assert.deepEqual(vm.events(), [{ type: 'emit', id: 1, x: 192, y: 224, name: 'go', value: 1 }]);
  const [saved, bytes, b] = [vm.snapshot(), vm.snapshotBytes(), vm.bullets()];
  assert.deepEqual([b.flags[0] & Flag.Host, b.delay[1], b.tags[1]], [Flag.Host, 8, 1n]);
  assert.deepEqual([vm.kindName(b.kind[1]), vm.tagNames()], ['orb', ['a']]);
  assert.deepEqual([vm.lasers().phase[0], [...vm.lasers().points]],
    [LaserPhase.Warn, [192, 224, 192, -288]]);

  vm.tick();
  assert.equal(b.x.length, 0, 'the memory has grown');
  assert.equal(vm.bullets().id.at(-1), 100003);
  assert.equal(vm.cancel(['a']), 1);
  assert.deepEqual(vm.events().map((e) => e.reason ?? e.type), ['error', 'finished', 'cancelled']);
  assert.equal(vm.restoreBytes(bytes.subarray(1)).ok, false);
  assert.deepEqual(vm.restoreBytes(bytes), { ok: true });
  assert.equal(vm.stateHash(), saved.stateHash());
  vm[Symbol.dispose]();
  vm.free();
  assert.throws(() => vm.tick(), /freed/);
  assert.ok(saved.kill(2) && !saved.setPosition(2, 0, 0));
});

test('the dodge bot gets out of the way', () => {
  const vm = running('(defn main [] (forever (fan 3 :speed 3) (wait 15)))');
  const ship = { x: 192, y: 64 };
  let nearest = Infinity;
  for (let i = 0; i < 600; i++) {
    const { vx, vy } = vm.dodge(ship);
    vm.setTarget((ship.x += vx), (ship.y += vy));
    vm.tick();
    const { x, y } = vm.bullets();
    nearest = Math.min(nearest, ...x.map((at, k) => Math.hypot(at - ship.x, y[k] - ship.y)));
  }
  assert.ok(nearest > 6.5 && nearest < 60, String(nearest));
});

test("it packs, installs and type-checks elsewhere, and runs the manual's program", async () => {
  const [, program] = readFileSync('docs/embedding.md', 'utf8').match(/```js\n([^]*?)```/);
  const cwd = folder({
    'package.json': '{"type": "module"}',
    'main.js': `${program}\n// @ts-expect-error\nexport const wrong = () => vm.kill('id');\n`,
  });
  const tsc = `"${resolve('node_modules/.bin/tsc')}" --allowJs --strict --target es2022 \
    --module nodenext --lib es2022,dom,esnext.disposable`;
  const said = await new Process('sh', ['-ec', `
    npm install --silent --offline --no-audit "./$(npm pack --silent "${PACKAGE}")"
    ${tsc} --checkJs --noEmit main.js
    ${tsc} --declaration --emitDeclarationOnly --outDir . "${resolve('clients/web/pkg/bs.js')}"
    diff bs.d.ts node_modules/volley-bs/bs.d.ts
    node main.js`], { cwd }).output();
  assert.match(said, /^\d+ bullets, hash [0-9a-f]{16}\n$/);
});
