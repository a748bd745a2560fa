// `volley load` against real servers: with a key, over WebSocket and with TLS.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, describe, test } from 'node:test';

import { endlessPackFlags, joinShooter, startFleet, total } from '../fleet/support.js';
import { certificate } from '../server/http-support.js';
import {
  SEEDED, folder, lastingPort, serve, silentAddress, stopAll, until, volley,
} from '../support/processes.js';

after(stopAll);

const MATCHES = 2;
const newKey = () =>
  ['--key-file', `${folder({ key: `${randomBytes(32).toString('hex')}\r\n` })}/key`];
const KEY = newKey();
const TLS = certificate();

const addressOf = (server, scheme) =>
  (scheme === 'enet' ? server.address : `${scheme}://127.0.0.1:${server.httpPort}`);
const load = (address, ...flags) => volley('load', '--connect', address, '--matches', MATCHES,
  '--seconds', 600, '--match-ticks', 200, '--report-every', 1, '--json', ...flags);
// Each run first records its match, so only a test that stays in one match asks for a long one.
const LONG = ['--match-ticks', 6000];
const reports = (players, test) => until(() => players.lines.findLast(test), test);

async function finish(players) {
  await players.stop('SIGTERM');
  const figures = await players.result();
  assert.deepEqual([figures.desyncs, figures.seats_lost], [0, 0]);
  return figures;
}

describe('volley load plays one match after another', { concurrency: true }, () => {
  for (const [scheme, key] of [['enet', KEY], ['ws', []], ['ws', KEY], ['wss', KEY]]) {
    test(`over ${scheme}, ${key === KEY ? 'with' : 'without'} a key`, async () => {
      const hasTls = scheme === 'wss';
      const server = await serve(...SEEDED, ...key, ...hasTls ? TLS.flags : []);
      const players = load(addressOf(server, scheme), ...key,
        ...hasTls ? ['--ca-file', TLS.cert] : []);
      await reports(players, (line) =>
        line.ticks > MATCHES * 210 && line.matches_finished > 0 && line.within_4_ms > 0);
      const figures = await finish(players);
      assert.ok(figures.replaced_inputs < figures.ticks);
      assert.ok(figures.timed_arrivals > 0 && figures.within_4_ms > 0 && figures.within_4_ms <= 1);
      assert.deepEqual([figures.refusals, figures.most_matches], [0, MATCHES]);
    });
  }
});

describe('volley load with a key', { concurrency: true }, () => {
  async function begun(players, server) {
    await until(() => total([server], 'started') === MATCHES);
    const { ticks } = await reports(players, () => true);
    await reports(players, (line) => line.ticks > ticks + MATCHES * 90);
  }

  async function regains(players) {
    const { ticks } = await reports(players, (line) => line.seats_regained >= 2 * MATCHES);
    await reports(players, (line) => line.ticks > ticks + 60);
    return finish(players);
  }

  for (const scheme of ['enet', 'ws']) {
    test(`follows its matches through a drain, over ${scheme}`, async () => {
      const { servers } = await startFleet(2, () => [...SEEDED, ...KEY], joinShooter);
      const players = load(addressOf(servers[0], scheme), ...KEY, ...LONG);
      await begun(players, servers[0]);
      await servers[0].stop('SIGTERM');
      assert.ok((await regains(players)).redirects > 0);
      assert.equal(total(servers, 'started'), MATCHES);
    });

    test(`takes its seats back after a restart, over ${scheme}`, async () => {
      const flags = [...SEEDED, ...KEY, '--data', folder(), '--port', await lastingPort(),
        '--http-port', await lastingPort()];
      const first = await serve(...flags);
      const players = load(addressOf(first, scheme), ...KEY, ...LONG);
      await begun(players, first);
      await first.stop();
      const second = await serve(...flags);
      await regains(players);
      assert.equal(total([second], 'started'), 0);
    });
  }
});

describe('the lateness of volley load', { concurrency: true }, () => {
  test('leaves out the start, if asked', async () => {
    const players = load((await serve(...SEEDED)).address, '--measure-after', 599, ...LONG);
    await reports(players, ({ ticks }) => ticks > MATCHES * 180);
    const figures = await finish(players);
    assert.deepEqual([figures.timed_arrivals, figures.within_4_ms], [0, null]);
  });

  test('counts the ticks of a frozen server as late', async () => {
    const server = await serve(...SEEDED);
    const players = load(server.address, ...LONG);
    const late = (line) => Math.round(line.timed_arrivals * (1 - line.within_4_ms));
    const before = await reports(players, (line) => line.timed_arrivals > 0);
    server.child.kill('SIGSTOP');
    setTimeout(() => server.child.kill('SIGCONT'), 200);
    await reports(players, (line) => line.lateness_worst_ms > 100 && late(line) > late(before));
    await finish(players);
  });
});

describe('volley load says why it cannot play', () => {
  test('with a wrong key, or none', async () => {
    const server = await serve(...SEEDED, ...KEY);
    for (const scheme of ['enet', 'ws']) {
      await load(addressOf(server, scheme), ...newKey()).fails(1, /token.*--key-file/);
      await load(addressOf(server, scheme)).fails(1, /token.*--key-file/);
    }
    assert.equal(total([server], 'started'), 0);
  });

  test('on a server that chooses other seeds', async () => {
    const server = await serve('--busy-percent', 100, ...KEY);
    await load(server.address, ...KEY).fails(1, /start both .* with --seed 1 --seats 2/);
  });

  test('with a certificate that is untrusted, or for another name', async () => {
    const server = await serve(...SEEDED, ...TLS.flags);
    const address = addressOf(server, 'wss');
    await load(address).fails(1, /not trusted: self.signed/);
    await load(address, '--ca-file', certificate('other').cert).fails(1, /not trusted/);
    await load(address.replace('127.0.0.1', 'localhost'), '--ca-file', TLS.cert)
      .fails(1, /not trusted: hostname mismatch/);
    await load(address, '--ca-file', `${TLS.place}/absent`).fails(1, /absent: No such file/);
  });

  test('where no WebSocket is served', async () => {
    let requests = 0;
    const site = createServer((_, response) => response.writeHead(404).end(`${++requests}`));
    await once(site.unref().listen(0, '127.0.0.1'), 'listening');
    const players = load(`ws://127.0.0.1:${site.address().port}/play`);
    await until(() => requests > 2 * MATCHES);
    await players.stop('SIGTERM');
    await players.fails(1, /no match started: .*status 404/);
  });

  test('at the wrong port, or with the wrong scheme', async () => {
    const [plain, secure] = await Promise.all([serve(...SEEDED), serve(...SEEDED, ...TLS.flags)]);
    await Promise.all([
      load(await silentAddress()).fails(1, /nothing answers.* UDP/),
      load(addressOf(plain, 'wss')).fails(1, /without TLS takes ws:/),
      load(addressOf(secure, 'ws')).fails(1, /has TLS takes wss:/),
    ]);
  });

  test('with another pack than the server has', async () => {
    const [open, keyed] = await Promise.all([serve(...SEEDED), serve(...SEEDED, ...KEY)]);
    await load(open.address, ...endlessPackFlags()).fails(1, /pack/);
    await load(keyed.address, ...KEY, '--pack', 'embers').fails(1, /the same --pack/);
  });

  test('on a server that has room for only some of the matches', async () => {
    const players = load((await serve(...SEEDED, '--max-matches', 1)).address, ...LONG);
    await reports(players, (line) => line.most_matches === 1 && line.refusals > 0);
    await players.stop('SIGTERM');
    await players.fails(1, /only 1 of 2 matches ran at once: .*no room/);
  });

  test('on a server that dies', async () => {
    const server = await serve(...SEEDED);
    const players = load(server.address, ...LONG);
    await reports(players, (line) => line.most_matches === MATCHES);
    await server.stop();

    // Reports are a second apart, and a player gives a connection up after four at most.
    const reported = players.lines.length;
    await until(() => players.lines.length > reported + 5);
    await players.stop('SIGTERM');
    await players.fails(1, /seats were lost: 4/);
  });

  test('with wrong options', async () => {
    for (const [flags, reason] of [
      [['http://127.0.0.1:1'], /must begin with ws/],
      [['ws://127.0.0.1:1,127.0.0.1:1'], /must be all/],
      [['ws://127.0.0.1:1/é'], /printable ASCII/],
      [[`ws://127.0.0.1:1/${'a'.repeat(256)}`], /at most 256 bytes/],
      [['ws://127.0.0.1:1', '--ca-file', TLS.cert], /needs a wss/],
      [['127.0.0.1:1', '--measure-after', 600], /less than --seconds/],
      [['127.0.0.1:1', '--ramp', 601], /at most --seconds/],
    ]) await load(...flags).fails(2, reason);
  });
});
