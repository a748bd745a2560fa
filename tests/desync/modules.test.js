// Loading a game's module: what works, and what each wrong file is told.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { after, test } from 'node:test';

import {
  BUILD, folder, Process, stopAll, VOLLEY, volley, volleyd,
} from '../support/processes.js';
import { crates } from './games.js';
import { assertTrueOf, OTHER_ZOO, ZOO } from './zoo.js';

after(stopAll);

function compile(source, ...flags) {
  const path = `${folder()}/game.so`;
  execFileSync('cc', ['-fPIC', '-Iinclude', '-xc', '-', '-o', path, ...flags],
    { input: `#include <volley/rules.h>\n${source}` });
  return path;
}

const exporting = (fields) => compile(`const volley_rules *volley_game(void) {
  static const volley_rules rules = {${fields}}; return &rules; }`, '-shared');

function edited(edit) {
  const path = `${folder()}/game.so`;
  writeFileSync(path, edit(readFileSync(ZOO)));
  return path;
}

test('a module loads by a bare name, with a space and an accent', async () => {
  const cwd = folder();
  copyFileSync(ZOO, `${cwd}/mon zoé.so`);
  for (const args of [['--game', 'mon zoé.so'], ['--game=./mon zoé.so']]) {
    const run = new Process(VOLLEY, ['synctest', '--ticks', 5, ...args], { cwd });
    assert.match(await run.output(), /No desync in 5 ticks/);
  }
});

function buildZoo(compiler, ...flags) {
  const path = `${folder()}/zoo`;
  execFileSync(compiler, ['-fPIC', '-I.', '-Iinclude', '-DZOO_BUILD="mine"', 'tests/desync/zoo.c',
    '-o', path, `-L${BUILD}`, `-Wl,-rpath,${BUILD}`, ...flags, '-lm']);
  return path;
}

test('a module may link volley-core for its helpers', async () => {
  await volley('synctest', '--ticks', 50, '--game', buildZoo('cc', '-shared', '-lvolley-core'))
    .output();
});

test('rules that are linked into a program get places too', async () => {
  const main = folder({ 'main.c': `#include <volley/main.h>
    int main(int argc, char **argv) { return volley_tool_main(volley_game(), argc, argv); }` });
  const tool = buildZoo('cc', `${main}/main.c`, '-lvolley');
  const synctest = (bug) =>
    new Process(tool, ['synctest', '--ticks', 100, '--json'], { env: { ZOO_BUG: bug } });
  await synctest('none').output();
  for (const bug of ['set-once', 'static-counter', 'padding']) {
    assertTrueOf(bug, await synctest(bug).result(1));
  }
});

test('a C program opens a C++ module, whose vector survives a refused restore', async () => {
  const place = folder({ 'main.c': `#include <assert.h>
    #include <string.h>
    #include <volley/module.h>
    int main(int argc, char **argv) {
      volley_error error;
      assert(!volley_module_open("", &error) && !volley_module_open("absent", &error));
      volley_module *module = volley_module_open(argv[1], &error);
      const volley_rules *rules = volley_module_rules(module);
      assert(volley_module_find(module, "volley_game") && !volley_module_find(module, "absent"));
      void *few = rules->create(NULL, 1), *many = rules->create(NULL, 1);
      rules->step(few, NULL);
      for (int tick = 0; tick < 30; tick++) rules->step(many, NULL);
      uint8_t cut[256], before[256], after[256];
      size_t size = rules->save(few, before, 256);
      assert(!rules->restore(few, cut, rules->save(many, cut, 256) - 1, &error));
      assert(rules->save(few, after, 256) == size && memcmp(before, after, size) == 0);
      rules->destroy(few), rules->destroy(many);
      volley_module_close(module);
    }` });
  execFileSync('cc', ['-Iinclude', `${place}/main.c`, '-o', `${place}/main`, `-L${BUILD}`,
    `-Wl,-rpath,${BUILD}`, '-lvolley-client']);
  await new Process(`${place}/main`, [crates()]).output();
});

test('a wrong file is named, with what is wrong', async () => {
  const rows = [
    [`${folder()}/none.so`, /none\.so: No such file/],
    [folder(), /not a shared library/],
    ['README.md', /README\.md: not a shared library/],
    [edited((bytes) => bytes.subarray(0, 6000)), /cut short/],
    [edited((bytes) => bytes.fill(0x16, 18, 19)), /another kind of processor/],
    [edited((bytes) => bytes.fill('MZ', 0, 2)), /built for Windows/],
    [compile('int unused;', '-c'), /link it with -shared/],
    [compile('int unused;', '-shared'), /exports no `volley_game`/],
    [compile('const volley_rules *volley_game(void) { return 0; }', '-shared'), /returned NULL/],
    [compile('void volley_soon(void); void f(void) { volley_soon(); }', '-shared'),
      /undefined symbol: volley_soon; .*newer Volley/],
    [exporting('VOLLEY_RULES_ABI + 1'), /game\.so: .*built for a newer Volley.*rebuild it/],
    [exporting('VOLLEY_RULES_ABI - 1'), /game\.so: .*built for an older Volley.*rebuild it/],
    [exporting('VOLLEY_RULES_ABI, "g", 1, 1'), /game\.so: .*create/],
  ];
  for (const [path, pattern] of rows) await volley('synctest', '--game', path).fails(2, pattern);
});

test('a wrong call is told the right one', async () => {
  await volley('synctest', '--game').fails(2, /--game needs a value/);
  await volley('synctest', '--game', ZOO, '--game', ZOO).fails(2, /only once/);
  await volley('--game', ZOO, 'synctest').fails(2, /comes after the command/);
});

test('a server refuses two modules of one name and version', async () => {
  const server = volleyd(['--game', ZOO, '--game', OTHER_ZOO]);
  assert.notEqual(await server.status, 0);
  assert.match(server.stderr + server.stdout, /zoo\.so and .*other\.so are both 'zoo' version 1/);
});

test('every command has --game in its help', async () => {
  const names = [...(await volley('--help').output()).matchAll(/^ {2}([a-z-]+) /gm)];
  assert.ok(names.length > 15);
  for (const [, name] of names) {
    assert.match(await volley(name, '--help').output(), /^ {2}--game /m);
  }
});

test('a build is named by its build id, or else by its bytes, and by its compiler', async () => {
  const identify = async (path) => {
    const args = ['synctest', '--game', OTHER_ZOO, '--against', path, '--json'];
    return (await new Process(VOLLEY, args, { env: { ZOO_BUG: 'libm' } }).result(1)).against_build;
  };
  const build = (compiler, id) => buildZoo(compiler, '-shared', `-Wl,--build-id=${id}`);
  const byGcc = await identify(build('gcc', '0x0123456789abcdef'));
  assert.deepEqual([byGcc.module, byGcc.game_build], ['0123456789abcdef', 'mine']);
  assert.match(byGcc.game_compiler, /^gcc \d+\.\d+/);
  const byClang = await identify(build('clang', 'none'));
  assert.match(byClang.module, /^[0-9a-f]{16}$/);
  assert.match(byClang.game_compiler, /^clang \d+\.\d+/);
});
