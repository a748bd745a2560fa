// The right seat in the right match, with real processes: today's clients, and the release's.
import assert from 'node:assert/strict';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { basename } from 'node:path';
import { after, describe, test } from 'node:test';

import {
  Process, RELEASE, VOLLEY, agree, folder, reached, shortPack, stopAll, until,
} from '../support/processes.js';
import { count, keyFlags, serveAdmin, tokenFor } from './support.js';

after(stopAll);

const RELEASED_VOLLEY = `${RELEASE}/bin/volley`;
const ENDLESS = shortPack(30_000);
const botOf = (program) => (server, ...args) => new Process(program,
  ['bot', '--connect', server.address, '--match', 'm', '--json', '--progress', ...args]);
const serve = (...args) => serveAdmin(['--pack', ENDLESS, '--min-players', 1, ...args]);
const hasNoMatch = (server) => until(async () => await server.metric('matches') === 0);

async function suspendOncePlaying(bot) {
  await reached(bot, 10);
  bot.child.kill('SIGSTOP');
}

async function endWith(server, ...bots) {
  await server.ask('matches/m', 'DELETE');
  return agree(...bots);
}

describe('admission', { concurrency: true }, () => {
  for (const [whose, program] of [['today\'s', VOLLEY], ['the release\'s', RELEASED_VOLLEY]]) {
    const bot = botOf(program);
    describe(`of ${whose} client`, { concurrency: true }, () => {
      test('tells a player who slept through their match that it is over', async () => {
        const server = await serve('--grace', 0, '--seed', 1);
        const sleeper = bot(server);
        await suspendOncePlaying(sleeper);
        await server.event('ended');
        await hasNoMatch(server);
        const stranger = bot(server);
        await reached(stranger, 10);
        sleeper.child.kill('SIGCONT');
        await sleeper.fails(1, /match is over/);
        assert.equal((await server.ask('matches/m')).players, 1);
      });

      test('lets a token play one match, also after a restart', async () => {
        const args = [...keyFlags(), '--data', folder(), '--pack', shortPack(30)];
        const again = ['--token', tokenFor('m', 0, 'p'), '--ticket-file', `${folder()}/ticket`];
        const first = await serve(...args);
        await bot(first, ...again).output();
        await hasNoMatch(first);
        await bot(first, ...again).fails(1, /already used/);
        await first.ask('results');
        await first.stop();
        const second = await serve(...args);
        await bot(second, ...again).fails(1, /already used/);
        await bot(second, '--token', tokenFor('m', 0, 'p')).output();
      });

      test('leaves a seat with the new token when the old one wakes', async () => {
        const server = await serve(...keyFlags());
        const laptop = bot(server, '--token', tokenFor('m', 0, 'p'));
        await suspendOncePlaying(laptop);
        await server.event('dropped');
        const desktop = bot(server, '--token', tokenFor('m', 0, 'p'));
        await reached(desktop, 10);
        laptop.child.kill('SIGCONT');
        await laptop.fails(1, /another connection took this seat/);
        assert.equal((await endWith(server, desktop))[0].outcome, 'abandoned');
      });

      test('gives each token its own seat, though they share a ticket', async () => {
        const server = await serve(...keyFlags());
        const [ticket, bots] = [`${folder()}/ticket`, []];
        for (const seat of [0, 1]) {
          bots.push(bot(server, '--token', tokenFor('m', seat, `p${seat}`),
            '--ticket-file', ticket));
          await reached(bots[seat], 10);
        }
        assert.deepEqual((await server.ask('matches/m')).names, ['p0', 'p1']);
        assert.deepEqual((await endWith(server, ...bots)).map(({ seat }) => seat), [0, 1]);
      });

      test('creates no match for a spectator, who waits for one', async () => {
        const server = await serve();
        const spectator = bot(server, '--spectate');
        await until(async () => await server.metric('refusals_total{reason="no_match_yet"}') >= 2);
        assert.deepEqual(await server.ask('matches'), []);
        const player = bot(server);
        await reached(spectator, 10);
        await endWith(server, player, spectator);
      });
    });
  }

  test('ends a match that has waited too long for its second player', async () => {
    const server = await serve('--min-players', 2, '--max-wait', 1);
    const lonely = botOf(VOLLEY)(server);
    assert.equal((await server.event('ended')).outcome, 'abandoned');
    await lonely.status;
    assert.equal(count(server, 'started'), 0);
  });

  test('lets the client that creates a match set it up, unless the server has a key', async () => {
    const short = shortPack(30);
    const asked = ['--pack', basename(short), '--settings', '{"lives": 7}'];
    const open = await serve('--pack', short, '--pack', ENDLESS);
    await botOf(VOLLEY)(open, '--pack', 'nothing').fails(1, /no pack "nothing"/);
    await botOf(VOLLEY)(open, '--settings', '{"lives": 0}').fails(1, /lives/);
    await botOf(VOLLEY)(open, ...asked).output();
    const [{ pack, settings }] = await open.ask('results');
    assert.deepEqual([pack, settings], [basename(short), { lives: 7 }]);

    const keyed = await serve(...keyFlags(), '--pack', short, '--pack', ENDLESS);
    botOf(VOLLEY)(keyed, ...asked, '--token', tokenFor('m', 0, 'p'));
    const started = await keyed.event('started');
    assert.deepEqual([started.pack, started.settings], [basename(ENDLESS), {}]);
  });

  test('tells the release\'s client that a match with settings is too new for it', async () => {
    const server = await serve();
    await server.create('m', { settings: { lives: 7 } });
    await botOf(RELEASED_VOLLEY)(server).fails(1, /client must be upgraded/);
  });

  // In protocol 1, packs, snapshots and evidence are reliable messages, and the only large ones.
  for (const direction of ['up', 'down']) {
    test(`takes a player back after an encrypted message is damaged (${direction})`, async () => {
      const server = await serveAdmin([...keyFlags(), '--min-players', 1]);
      const tap = createSocket('udp4').unref();
      let client;
      let rejoinsBefore = Infinity;
      const isBack = () => count(server, 'rejoined') > rejoinsBefore;
      tap.on('message', (bytes, { port }) => {
        const way = port === server.port ? 'down' : 'up';
        if (way === 'up') client = port;

        // Until it has had its effect, since a datagram that is sent twice may arrive whole first.
        if (way === direction && bytes.length > 700 && count(server, 'started') > 0 && !isBack()) {
          bytes[bytes.length - 1] ^= 1;
          rejoinsBefore = Math.min(rejoinsBefore, count(server, 'rejoined'));
        }
        tap.send(bytes, way === 'down' ? client : server.port, '127.0.0.1');
      });
      await once(tap.bind(0, '127.0.0.1'), 'listening');
      const player = botOf(RELEASED_VOLLEY)({ address: `127.0.0.1:${tap.address().port}` },
        '--token', tokenFor('m', 0, 'p'), '--corrupt-at', 400);
      await until(isBack);
      await reached(player, server.lines.findLast(({ event }) => event === 'rejoined').tick + 30);
      const [{ hash }] = await endWith(server, player);
      assert.equal((await server.event('ended')).hash, hash);
    });
  }
});
