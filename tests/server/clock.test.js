// What takes minutes or hours, and what a jumping clock does. libfaketime moves a server's clock.
import assert from 'node:assert/strict';
import { renameSync, writeFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';

import { agree, folder, lastingPort, stopAll, until } from '../support/processes.js';
import {
  FAKE_TIME, awaitResult, botsWith, count, endMatches, faultySeed, filesIn, gameModule, keyFlags,
  mintPair, of, pair, serveAdmin, serveTally, tokenFor,
} from './support.js';

after(stopAll);

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
const secondsOf = ({ time }) => Date.parse(time) / 1000;

/** `movesTimers` moves the monotonic clock too, as the passing of time would. */
function fakeClock({ movesTimers = false } = {}) {
  const path = `${folder({ offset: '+0' })}/offset`;
  return {
    env: {
      ...FAKE_TIME,
      FAKETIME_TIMESTAMP_FILE: path,
      FAKETIME_NO_CACHE: 1,
      FAKETIME_DONT_FAKE_MONOTONIC: Number(!movesTimers),
    },
    setAhead(seconds) {
      writeFileSync(`${path}.new`, `+${seconds}`);
      renameSync(`${path}.new`, path);
    },
  };
}

/** Moves a server's time on, and shows by the time of a result that the server has noticed. */
async function pass(server, clock, seconds) {
  clock.setAhead(seconds);
  const name = `after-${seconds}`;
  await until(async () => (await server.admin('matches', 'POST', { name })).ok);
  await server.ask(`matches/${name}`, 'DELETE');
  assert.ok(secondsOf(await awaitResult(server, name)) > Date.now() / 1000 + seconds - MINUTE);
}

async function serveOnFakeClock(args) {
  const clock = fakeClock({ movesTimers: true });
  const server = await serveTally(['--data', folder(), ...args], clock.env);
  return Object.assign(server, { pass: (seconds) => pass(server, clock, seconds) });
}

describe('as time passes', { concurrency: true }, () => {
  test('a saved cursor works through a clock that goes forward and back', async () => {
    const clock = fakeClock();
    const env = { ...clock.env, XDG_STATE_HOME: folder() };
    const args = ['--port', await lastingPort()];
    const first = await serveTally(args, env);
    await pass(first, clock, DAY);
    const [{ cursor }] = await first.ask('results');
    clock.setAhead(0);
    await endMatches(first, ['a']);
    await awaitResult(first, 'a');
    await first.stop();
    const second = await serveTally(args, env);
    await endMatches(second, ['b']);
    await awaitResult(second, 'b');
    assert.deepEqual((await second.ask(`results?after=${cursor}`)).map(({ match }) => match),
      ['a', 'b']);
  });

  const UNRESUMABLE = {
    'whose version the server lacks': () => 'tally-3',
    'whose replay was emptied': (data) => {
      writeFileSync(`${data}/${filesIn(data, '.vrp')[0]}`, '');
      return 'tally-2';
    },
  };
  for (const [how, spoil] of Object.entries(UNRESUMABLE)) {
    test(`a match ${how} ends after an hour, with no restart`, async () => {
      const [data, clock] = [folder(), fakeClock()];
      const first = await serveTally(['--data', data]);
      const bots = pair(first, 'm');
      await first.passes('m', 70);
      await Promise.all([first, ...bots].map((each) => each.stop()));
      const started = await first.event('started');

      clock.setAhead(HOUR - 12);
      const second =
        await serveAdmin(['--data', data, '--game', gameModule(spoil(data))], clock.env);
      const result = await awaitResult(second, 'm');
      assert.deepEqual([result.outcome, result.instance], ['abandoned', started.instance]);
      assert.ok(secondsOf(result) >= secondsOf(started) + HOUR - 2, result.time);
      await second.create('m');
    });
  }

  test('players who come after three minutes get the match that was set up', async () => {
    const server = await serveOnFakeClock(keyFlags());
    const setup = { seed: '20261230', settings: { ticks: 30 } };
    const { instance } = await server.create('daily', setup);
    const tokens = await mintPair(server, 'daily');
    await server.pass(3 * MINUTE);
    await agree(...botsWith(server, 'daily', tokens, '--ticks', 60));
    const result = await awaitResult(server, 'daily');
    assert.deepEqual(result, { ...result, ...setup, instance, outcome: 'victory' });
  });

  test('a match waits ten minutes, or as the backend says, or while its tokens live', async () => {
    const server = await serveOnFakeClock(keyFlags());
    await server.create('usual');
    await server.create('brief', { wait: MINUTE });
    await server.create('long', { wait: HOUR });
    const expires = Math.floor(Date.now() / 1000) + 2 * HOUR;
    await server.create('minted');
    await mintPair(server, 'minted', () => ({ expires }));
    assert.ok((await server.ask('matches/minted')).waits_until >= expires);

    const waiting = ['brief', 'usual', 'long', 'minted'];
    for (const seconds of [8 * MINUTE, 11 * MINUTE, HOUR + MINUTE, 2 * HOUR + MINUTE]) {
      await server.pass(seconds);
      assert.equal((await awaitResult(server, waiting.shift())).outcome, 'abandoned');
      for (const name of waiting) assert.equal(count(server, 'ended', of(name)), 0, name);
    }
  });

  test('a name that a backend set up is kept from tokens for seven days', async () => {
    const server = await serveOnFakeClock([...keyFlags(), '--min-players', 1]);
    const play = () => server.bot('m', '--token', tokenFor('m', 0, 'ada'), '--ticks', 10);
    await endMatches(server, ['m']);
    await server.pass(6 * DAY);
    await play().output(1);
    await server.pass(8 * DAY);
    await play().output();
  });

  test('a name whose set-up crashed the game is refused for two minutes', async () => {
    const clock = fakeClock();
    const server = await serveTally(['--data', folder(), '--min-players', 1], clock.env);
    const faulty = server.bot('m', '--match-seed', faultySeed('create', 'crash'));
    await server.event('restarted');
    await faulty.output(1);
    await server.bot('m', '--ticks', 10).output(1);
    await pass(server, clock, 3 * MINUTE);
    await server.bot('m', '--ticks', 10).output();
  });
});
