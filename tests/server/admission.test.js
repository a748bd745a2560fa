// The right seat in the right match, with real processes.
import assert from 'node:assert/strict';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { basename } from 'node:path';
import { after, describe, test } from 'node:test';

import { mintToken } from '../support/mint-token.js';
import {
  agree, folder, lastingPort, reached, shortPack, stopAll, until, volley,
} from '../support/processes.js';
import { WEBSOCKET_REQUEST, dial, frame } from './http-support.js';
import { KEY, count, gameModule, keyFlags, serveAdmin, serveTally, tokenFor } from './support.js';

after(stopAll);

const ENDLESS = shortPack(30_000);
const bot = (server, ...args) =>
  volley('bot', '--connect', server.address, '--match', 'm', '--json', '--progress', ...args);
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

/** A relay before a server. `passes` gets each datagram and its way, and may change or drop it. */
async function tapped(server, passes) {
  const tap = createSocket('udp4').unref();
  let client;
  tap.on('message', (bytes, { port }) => {
    const way = port === server.port ? 'down' : 'up';
    if (way === 'up') client = port;
    if (!passes(bytes, way, client)) return;
    tap.send(bytes, way === 'down' ? client : server.port, '127.0.0.1');
  });
  await once(tap.bind(0, '127.0.0.1'), 'listening');
  return { address: `127.0.0.1:${tap.address().port}` };
}

describe('admission', { concurrency: true }, () => {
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

  test('tells a player who slept from before the start that their match is over', async () => {
    const server = await serve('--min-players', 2, '--grace', 0);
    let [hears, heard] = [true, 0];
    const sleeper = bot(await tapped(server, (bytes, way) => {
      if (way === 'down' && count(server, 'joined') > 0) heard++;
      return way === 'up' || hears;
    }));
    await until(() => heard > 10);
    hears = false;
    const partner = bot(server);
    await server.event('started');
    sleeper.child.kill('SIGSTOP');
    await server.event('dropped', ({ seat }) => seat === 0);
    await server.ask('matches/m', 'DELETE');
    await partner.status;
    await hasNoMatch(server);
    bot(server);
    await until(() => count(server, 'joined') === 3);
    hears = true;
    sleeper.child.kill('SIGCONT');
    await sleeper.fails(1, /match is over/);
  });

  test('spends the token of a spectator who came before the start', async () => {
    const server = await serve(...keyFlags(), '--min-players', 2);
    const play = (seat) => bot(server, '--token', tokenFor('m', seat, 'p'));
    const watch = ['--token', tokenFor('m', 'spectator', 's'), '--ticket-file', `${folder()}/t`];
    const players = [play(0)];
    await server.event('joined');
    const spectator = bot(server, ...watch);
    await server.event('joined', ({ seat }) => seat === 'spectator');
    players.push(play(1));
    await reached(spectator, 10);
    await endWith(server, spectator, ...players);
    await hasNoMatch(server);
    await server.create('m');
    await bot(server, ...watch).fails(1, /already used/);
  });

  test('takes a spectator back after a restart, though their token has expired', async () => {
    const args = [...keyFlags(), '--data', folder(), '--port', await lastingPort()];
    const first = await serve(...args);
    const player = bot(first, '--token', tokenFor('m', 0, 'p'));
    await reached(player, 10);
    const expires = Math.ceil(Date.now() / 1000) + 8;
    const spectator = bot(first,
      '--token', mintToken(KEY, { match: 'm', seat: 'spectator', player: 's', expires }));
    await reached(spectator, 10);
    await until(() => Date.now() / 1000 > expires + 1);
    await first.stop();
    const second = await serve(...args);
    await second.event('joined', ({ seat }) => seat === 'spectator');
    await second.event('rejoined');
    await endWith(second, player, spectator);
  });

  test('ends a match that has waited too long for its second player', async () => {
    const server = await serve('--min-players', 2, '--max-wait', 1);
    const lonely = bot(server);
    assert.equal((await server.event('ended')).outcome, 'abandoned');
    await lonely.status;
    assert.equal(count(server, 'started'), 0);
  });

  test('lets the client that creates a match set it up, unless the server has a key', async () => {
    const short = shortPack(30);
    const asked = ['--pack', basename(short), '--settings', '{"lives": 7}'];
    const open = await serve('--pack', short, '--pack', ENDLESS);
    await bot(open, '--pack', 'nothing').fails(1, /no pack "nothing"/);
    await bot(open, '--settings', '{"lives": 0}').fails(1, /lives/);
    await bot(open, ...asked).output();
    const [{ pack, settings }] = await open.ask('results');
    assert.deepEqual([pack, settings], [basename(short), { lives: 7 }]);

    const keyed = await serve(...keyFlags(), '--pack', short, '--pack', ENDLESS);
    bot(keyed, ...asked, '--seats', 2, '--token', tokenFor('m', 0, 'p'));
    const started = await keyed.event('started');
    assert.deepEqual([started.pack, started.settings], [basename(ENDLESS), {}]);
    assert.deepEqual((await keyed.event('setup_ignored')).fields, ['pack', 'settings']);
    assert.equal(count(open, 'setup_ignored'), 0);
  });

  test("logs that --seed has overridden a creator's", async () => {
    const server = await serve('--seed', 1);
    bot(server, '--match-seed', 2);
    assert.deepEqual((await server.event('setup_ignored')).fields, ['seed']);
  });

  for (const [protocol, side] of [[1, 'client'], [100, 'server']]) {
    test(`tells a client of protocol ${protocol} that the ${side} must be upgraded`, async () => {
      const caller = dial((await serve()).httpPort, WEBSOCKET_REQUEST);
      await caller.hears(/\r\n\r\n/);
      const [RELIABLE, HELLO, REFUSAL, FOR_PROTOCOL] = [1, 1, 2, 1];
      caller.socket.write(frame([RELIABLE, HELLO, protocol, ...Buffer.from('any layout at all')]));
      const { 0: text, index } = await caller.hears(/the server speaks .* upgraded/);
      assert.match(text, new RegExp(`this client protocol ${protocol}: the ${side} must be`));
      assert.deepEqual([...Buffer.from(caller.heard.slice(index - 4, index), 'latin1')],
        [RELIABLE, REFUSAL, FOR_PROTOCOL, text.length]);
    });
  }

  // Long settings and data give two reliable messages sizes of their own: the welcome, and the
  // second part of the hello. Damage to the first part would look like a false token.
  for (const [direction, least, most] of [['up', 400, 1000], ['down', 900, 1200]]) {
    test(`lets a player in after an encrypted message is damaged (${direction})`, async () => {
      const server = await serveTally([...keyFlags(), '--min-players', 1]);
      const settings = { ticks: 60, note: 'n'.repeat(980) };
      await server.create('m', { settings });
      let [damaged, firstPort] = [0, undefined];
      const tap = await tapped(server, (bytes, way, clientPort) => {
        // Until the client dials again, since a datagram that is sent twice may arrive whole.
        const isChosen = way === direction && bytes.length > least && bytes.length < most;
        if (isChosen && clientPort === (firstPort ??= clientPort)) {
          bytes[bytes.length - 1] ^= 1;
          damaged++;
        }
        return true;
      });
      const { hash } = await bot(tap, '--game', gameModule(), '--token', tokenFor('m', 0, 'p'),
        '--settings', JSON.stringify(settings),
        '--player-data', JSON.stringify({ note: 'n'.repeat(480) })).result();
      assert.ok(damaged > 0);
      assert.equal((await server.event('ended')).hash, hash);
    });
  }
});

test('--create and --join each do one thing, or say why not', async () => {
  const server = await serveAdmin(['--pack', shortPack(30)]);
  await server.bot('m', '--join').fails(1, /there is no such match/);
  await server.bot('m', '--create', '--join').fails(2, /--create cannot go with --join/);
  const creator = server.bot('m', '--create');
  await server.event('joined');
  await server.bot('m', '--create').fails(1, /that name is taken/);
  await agree(creator, server.bot('m', '--join'));
});
