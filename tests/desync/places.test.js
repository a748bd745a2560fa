// What a report says of the place of a fault, in games on Lua and Box2D.
import assert from 'node:assert/strict';
import { dirname } from 'node:path';
import { after, test } from 'node:test';

import { folder, Process, serveSeeded, stopAll, VOLLEY, volley } from '../support/processes.js';
import { counter, crates, link, scripted } from './games.js';

after(stopAll);

const SCRIPTED = scripted();
const CRATES = crates();

const synctest = (game, ...args) =>
  volley('synctest', '--game', game, '--ticks', 40, '--json', ...args).result(1);
const synctestScript = (SCRIPT) => new Process(VOLLEY,
  ['synctest', '--game', SCRIPTED, '--ticks', 100, '--json'], { env: { SCRIPT } }).result(1);

// A `sinf` that is one off in the last place for some angles, in either direction.
const OTHER_LIBM = `${folder({ 'libm.c': `#include <math.h>
  float sinf(float angle) {
    float sine = sin(angle);
    return angle > 0.9 ? nextafterf(sine, (int)(angle * 100) % 2 ? 2 : -2) : sine;
  }` })}/libm.c`;

/** The report on a match whose server plays `CRATES`, and whose client plays this. */
async function explainClient(game, env) {
  const server = await serveSeeded('--game', CRATES, '--data', folder(), '--min-players', 1);
  const bot = new Process(VOLLEY,
    ['bot', '--game', game, '--connect', server.address, '--match', 'm'], { env });
  const { path } = await server.event('bundle');
  await Promise.all([bot.stop(), server.stop()]);
  return volley('desync', path, '--game', CRATES, '--json').result(1);
}

test('a game with a vector in its state passes', async () => {
  await volley('synctest', '--game', CRATES, '--ticks', 30).output();
});

test('a counter in a Lua upvalue is confirmed at its own bytes, or not at all', async () => {
  // The counter starts at 0x70, and the first restore is to tick 0.
  const counting = (more) => `local count, seen = 0x70, {}
    return function(value) count = count + 1; ${more}; return value + count end`;
  for (const more of ['', 'seen[count .. "k"] = {}', 'seen = {seen, function() end}']) {
    const reports = await Promise.all([1, 2, 3].map(() => synctestScript(counting(more))));
    for (const { verdict, memory, place } of reports) {
      assert.equal(verdict, 'rollback');
      if (memory.confirmed) assert.equal(memory.live, '70', place);
      else assert.match(place, /^somewhere behind the pointer at offset 8 of the game's struct/);
    }
  }
});

test('of two counters that are both unsaved, neither is confirmed', async () => {
  const { memory } = await synctestScript(`local first, second = 0, 0
    return function() first, second = first + 1, second + 3; return first * second end`);
  assert.equal(memory.confirmed, false);
});

test('of two statics that both matter, neither is confirmed', async () => {
  const { statics } = await synctest(counter(`static unsigned first, second;
    unsigned next_value(unsigned value) { return ++first + ++second; }`));
  assert.deepEqual(statics.map(({ symbol, confirmed }) => [symbol, confirmed]).sort(),
    [['first', false], ['second', false]]);
});

test("Lua's random numbers and its order of pairs are traced to their inputs", async () => {
  const rows = [
    ['return function() return math.random(1000000) end', ['heap-addresses']],
    [`local set = {} for i = 1, 30 do set["k" .. i] = i end
      return function(value) for _, i in pairs(set) do value = value * 31 % 1000003 + i end
      return value end`, ['heap-addresses', 'stack-address', 'module-address']],
  ];
  for (const [script, inputs] of rows) {
    const report = await synctestScript(script);
    assert.deepEqual([report.experiment, report.hidden_inputs], ['addresses', inputs]);
    assert.doesNotMatch(report.cause + report.place + report.next_step, /pointer|process id/);
  }
});

test('of the functions that a game calls, only one that reaches the state is named', async () => {
  const calling = (expression) => counter(`#include <stdio.h>
    #include <stdlib.h>
    #include <sys/random.h>
    #include <time.h>
    #include <unistd.h>
    static unsigned from_file(void) {
      FILE *file = fopen("/dev/urandom", "r");
      unsigned word = getw(file);
      return fclose(file), word;
    }
    unsigned next_value(unsigned value) {
      getrandom(&value, sizeof value, 0), getpid(), rand(), time(0), clock();
      return ${expression};
    }`);
  const rows = [
    ['getpid()', ['getpid']],
    ['lrand48()', ['lrand48']],
    ['clock()', ['clock']],
    ['from_file()', undefined],
  ];
  for (const [expression, inputs] of rows) {
    const report = await synctest(calling(expression));
    assert.deepEqual(report.hidden_inputs, inputs, report.place);
    assert.deepEqual(report.place.match(/(?<=`)\w+(?=`)/g) ?? [], inputs ?? []);
  }
});

// glibc keeps addresses in the first words of a freed block, and MALLOC_PERTURB_ fills the rest.
test('a read of a freed block is traced to that, whatever the allocator writes there', async () => {
  for (const word of [0, 2, 40]) {
    const game = counter(`#include <stdlib.h>
      unsigned next_value(unsigned value) {
        unsigned *block = calloc(64, sizeof *block);
        return free(block), block[${word}];
      }`);
    for (const MALLOC_PERTURB_ of ['0', '58']) {
      const report = await new Process(VOLLEY, ['synctest', '--game', game, '--ticks', 9, '--json'],
        { env: { MALLOC_PERTURB_ } }).result(1);
      assert.deepEqual([report.experiment, report.hidden_inputs], ['poison', ['freed-heap']]);
    }
  }
});

test('a block that is freed twice is a crash on that tick', async () => {
  const { tick, note } = await synctest(counter(`#include <stdlib.h>
    unsigned next_value(unsigned value) {
      void *block = malloc(8);
      if (value == 4) free(block);
      return free(block), value + 1;
    }`));
  assert.equal(tick, 5);
  assert.match(note, /crashed \(Abort/);
});

test('no function is blamed for two builds that differ in a byte of data', async () => {
  const other = crates('-DPUSH=5');
  for (const report of [await synctest(CRATES, '--against', other), await explainClient(other)]) {
    assert.equal(report.tick, 16);
    assert.deepEqual([report.place, report.hidden_inputs], [undefined, undefined]);
  }
});

test("Box2D's `sinf` is blamed, and not the game's `sin`, when that one differs", async () => {
  const other = crates('-fno-builtin', '-xc', OTHER_LIBM);
  const libm = link(`${folder()}/libother.so`, 'cc', '-fno-builtin', OTHER_LIBM, '-lm');
  const reports = [
    await synctest(CRATES, '--against', other),
    await synctest(other, '--against', CRATES),
    await explainClient(CRATES, { LD_LIBRARY_PATH: dirname(libm), LD_PRELOAD: 'libother.so' }),
  ];
  for (const { hidden_inputs: inputs, place } of reports) {
    assert.deepEqual(inputs, ['sinf']);
    assert.match(place, /^libm's `sinf`\./);
  }
});
