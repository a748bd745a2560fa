// What a sandboxed game's faults do to a real server, its other matches and its clients.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';

import { count } from '../server/support.js';
import { reached, stopAll, until, volley } from '../support/processes.js';
import { assertInStep, buildGame, inMatch, playMatch, serveGame } from './games.js';

after(stopAll);

const CAUSES = {
  write_past_memory: /out of bounds/,
  divide_by_zero: /division by zero/,
  fail_assertion: /abort/,
  call_exit: /exit/,
  call_wild_pointer: /pointer/,
  loop_forever: /endless loop/,
  overflow_stack: /stack overflow/,
  recurse_forever: /stack overflow/,
  exhaust_memory: /memory limit/,
};

const hazards = await buildGame('hazards');
const server = await serveGame(hazards, '--deadline', 30);
await server.create('bystander', { settings: { ticks: 1e6 } });
const bystanders = [server.bot('bystander'), server.bot('bystander')];
await reached(bystanders[0], 30);

describe('a trap ends only its match, and names its function', { concurrency: 3 }, () => {
  for (const [hazard, cause] of Object.entries(CAUSES)) {
    test(hazard, async () => {
      const { outcome, tick, message, figures, replay, has_save: hasSave } =
        await playMatch(server, hazard, { settings: { hazard } });
      assert.deepEqual([outcome, tick, hasSave], ['abandoned', 60, false]);
      assert.ok(message.includes(hazard), message);
      assert.match(message.replaceAll(hazard, ''), cause);
      assert.equal((await server.event('ended', inMatch(hazard))).message, message);
      for (const bot of figures) assert.deepEqual([bot.outcome, bot.message], [outcome, message]);
      const verified = await volley('replay', 'verify', '--game', hazards, replay).output();
      assert.ok(verified.includes(hazard), verified);
    });
  }
});

test('a wrong prediction that traps is rolled back like any other', async () => {
  // The server too repeats an input that is very late, and then the match may truly trap.
  let tries = 0;
  const { outcome, tick } = await until(async () => {
    const result =
      await playMatch(server, `guess-${++tries}`, { settings: { hazard: 'wrong_prediction' } });
    const wasLate = result.figures.some((bot) => bot.replaced_inputs > 0);
    return (result.outcome === 'victory' || !wasLate) && result;
  });
  assert.deepEqual([outcome, tick], ['victory', 180]);
});

test('what a game prints reaches the log, once', async () => {
  await server.event('ended', inMatch('guess-1'));
  const printed = (line) => JSON.stringify(line).includes('one tick is left before tick 60');
  assert.equal(server.lines.filter(inMatch('guess-1')).filter(printed).length, 1);
});

test('the server and its other match have played on through all of that', async () => {
  await server.ask('matches/bystander', 'DELETE');
  const { figures } = await assertInStep(server, 'bystander', bystanders);
  assert.deepEqual(figures.map(({ reconnects }) => reconnects), [0, 0]);
  assert.equal(count(server, 'listening'), 1);
});
