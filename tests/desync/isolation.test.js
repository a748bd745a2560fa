// A module is apart from the system, from other modules and from its files, however it was built.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { after, test } from 'node:test';

import {
  agree, folder, Process, serveSeeded, stopAll, VOLLEY, volley,
} from '../support/processes.js';
import { counter, counterInCpp, link, scripted } from './games.js';

after(stopAll);

const synctest = (game, ...args) =>
  volley('synctest', '--game', game, '--ticks', 10, '--json', ...args);
const adding = (amount) => `unsigned next_value(unsigned value) { return value + ${amount}; }`;
const ADDS_SEVEN = counter(adding(7));
const assertAddsSeven = (game) => synctest(game, '--against', ADDS_SEVEN).output();

async function assertFirstValues(game, against, values) {
  const [field] = (await synctest(game, '--against', against).result(1)).fields;
  assert.deepEqual([field.game, field.against], values);
}

async function assertPlays(server, game, match) {
  const bots = [1, 2].map(() => server.bot(match, '--game', game, '--ticks', 30));
  for (const { desyncs } of await agree(...bots)) assert.equal(desyncs, 0);
}

/** Counter, which adds what `amount` in the library libengine.so beside it returns. */
function withEngine(source, ...flags) {
  const place = folder({ 'engine.c': source });
  const engine = link(`${place}/libengine.so`, 'cc', `${place}/engine.c`);
  const game = counter(`unsigned amount(void); unsigned hook(void) { return 4; } ${
    adding('amount()')}`, `-L${place}`, '-lengine', '-Wl,-rpath,$ORIGIN', ...flags);
  writeFileSync(`${dirname(game)}/libengine.so`, readFileSync(engine));
  return game;
}

const SYSTEM_NAMES = `unsigned step(void) { return 1; } unsigned crc32(void) { return 2; }
  unsigned optind = 3, early;
  __attribute__((constructor)) static void start(void) { early = step(); }
  ${adding('step() + crc32() + optind + early')}`;

test("a module's own names come before the system's", async () => {
  for (const flags of [[], ['-Wl,--hash-style=sysv', '-s'], ['-O2', '-fno-plt', '-Wl,-z,now']]) {
    await assertAddsSeven(counter(SYSTEM_NAMES, ...flags));
  }
  const game = counter(SYSTEM_NAMES);
  await assertPlays(await serveSeeded('--game', game), game, 'm');
});

test('a module needs no section headers, and may come from another linker', async () => {
  const game = counter(SYSTEM_NAMES, '-fuse-ld=lld');
  await assertAddsSeven(game);
  execFileSync('llvm-objcopy', ['--strip-sections', game]);
  await assertAddsSeven(game);
});

test('two versions of a C++ game keep their own inline variables', async () => {
  const [first, second] = [1, 2].map((version) => counterInCpp(`
    inline constexpr unsigned TABLE[] = {${version}, 5};
    inline unsigned &bonus() { static thread_local unsigned kept = ${version}0; return kept; }
    extern "C" ${adding('TABLE[value % 2] + bonus()')}`, `-DVERSION=${version}`));
  await assertFirstValues(first, second, ['11', '22']);
  const server = await serveSeeded('--game', first, '--game', second);
  await Promise.all([assertPlays(server, first, 'old'), assertPlays(server, second, 'new')]);
});

test("the C++ library throws in a module, and uses the module's allocator", async () => {
  await assertAddsSeven(counterInCpp(`#include <cstdlib>
    #include <stdexcept>
    #include <string>
    void *operator new(size_t size) { return (char *)malloc(size + 16) + 16; }
    void operator delete(void *block) noexcept { free((char *)block - 16); }
    extern "C" unsigned next_value(unsigned value) {
      try { return std::string(100, 'x').at(100); }
      catch (const std::out_of_range &) { return value + 7; }
    }`));
});

test('each module gets the library beside it, which may call back', async () => {
  const engine = (amount) => `unsigned hook(void); unsigned step(void) { return ${amount}; }
    unsigned amount(void) { return step() + hook(); }`;
  await assertFirstValues(withEngine(engine(1)), withEngine(engine(2), '-Wl,--disable-new-dtags'),
    ['5', '6']);
});

test("a module's library calls the C library, whatever the module defines", async () => {
  const place = folder({ 'own.c': 'int atoi(const char *text) { return 0; }' });
  await assertAddsSeven(withEngine(
    'int atoi(const char *); unsigned amount(void) { return atoi("7"); }', `${place}/own.c`));
});

test("a module's Lua is its own, in a program that has another", async () => {
  const place = folder({ 'other.c': 'void *luaL_newstate(void) { return 0; }' });
  const other = link(`${place}/libother.so`, 'cc', `${place}/other.c`);
  const env = {
    SCRIPT: 'return function(value) return value + 7 end',
    ASAN_OPTIONS: 'verify_asan_link_order=0',
    LD_LIBRARY_PATH: dirname(other),
    LD_PRELOAD: 'libother.so',
  };
  await new Process(VOLLEY, ['synctest', '--game', scripted(), '--ticks', 3], { env }).output();
});

test('a server plays on when the files of its module are cut short or overwritten', async () => {
  const source = 'unsigned amount(void) { return 7; }';
  const [game, kept] = [withEngine(source), withEngine(source)];
  const server = await serveSeeded('--game', game);
  for (const file of [game, `${dirname(game)}/libengine.so`]) truncateSync(file);
  await assertPlays(server, kept, 'cut');
  writeFileSync(game, readFileSync(counter(adding(8))));
  await assertPlays(server, kept, 'overwritten');
  assert.equal(await server.stop('SIGTERM'), 0);
});

test('a synctest does not read its module again', async () => {
  const other = counter(adding(8));
  const game = counter(`#include <stdlib.h>
    __attribute__((constructor)) static void rebuild(void) { system(getenv("REBUILD")); }
    ${adding(7)}`);
  const env = { REBUILD: `cat '${other}' >'${game}'` };
  await new Process(VOLLEY, ['synctest', '--game', game, '--ticks', 3], { env }).output();
});

test('a fault in a library that a module needs is named', async () => {
  const game = withEngine('unsigned absent(void); unsigned amount(void) { return absent(); }');
  await synctest(game).fails(2, /cannot be loaded: libengine\.so: undefined symbol: absent$/m);
  rmSync(`${dirname(game)}/libengine.so`);
  await synctest(game).fails(2, /game\.so: cannot be loaded: libengine\.so: cannot open/);
});
