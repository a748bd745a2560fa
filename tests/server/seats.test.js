// Seats, couches and commands, with real processes.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';

import {
  agree, folder, lastingPort, reached, stopAll, volley, volleyd,
} from '../support/processes.js';
import { awaitResult, filesIn, keyFlags, serveShop, shopModule } from './support.js';

after(stopAll);

const tool = (...args) => volley(...args, '--game', shopModule());

describe('seats', { concurrency: true }, () => {
  test('a backend sets up four, and one token holds a couch', async () => {
    const server = await serveShop(keyFlags());
    const created = await server.create('m', { seats: 4, settings: { steps: 120 } });
    assert.deepEqual([created.seat_count, created.min_players], [4, 4]);
    const tokens = await Promise.all([
      { seat: 2, player: 'cy', private: { account: 3 },
        guests: [{ seat: 0, player: 'ada', private: { account: 1 } }, { seat: 3, player: 'di' }] },
      { seat: 1, player: 'bo' },
    ].map(async (claims) => (await server.ask('tokens', 'POST', { match: 'm', ...claims })).token));
    await agree(...tokens.map((token) => server.bot('m', '--token', token)));
    const result = await awaitResult(server, 'm');
    assert.deepEqual(result.players, ['ada', 'bo', 'cy', 'di']);
    assert.ok(result.scores.length === 4 && result.scores.every((commands) => commands > 0));
    const accounts =
      Object.fromEntries(result.participants.map((each) => [each.player, each.private]));
    assert.deepEqual(accounts, { ada: { account: 1 }, bo: {}, cy: { account: 3 }, di: {} });
  });

  test('a solo match starts at once, and the pair beside it waits', async () => {
    const server = await serveShop();
    server.bot('pair');
    await server.event('joined');
    await server.create('solo', { seats: 1, settings: { steps: 30 } });
    await server.create('early', { min_players: 1, settings: { steps: 30 } });
    await agree(server.bot('solo'));
    await agree(server.bot('early'));
    assert.equal((await awaitResult(server, 'solo')).players.length, 1);
    assert.equal((await server.ask('matches/pair')).phase, 'waiting');
  });

  test('what cannot be is refused, and named', async () => {
    const server = await serveShop([...keyFlags(), '--game', shopModule(2)]);
    await server.create('three', { seats: 3 });
    for (const [path, body, pattern] of [
      ['matches', { name: 'm', seats: 5 }, /"seats" must be a number from 1 to 4/],
      ['matches', { name: 'm', seats: 0 }, /"seats"/],
      ['matches', { name: 'm', seats: '2' }, /"seats"/],
      ['matches', { name: 'm', min_players: 3 }, /"min_players" must be at most .* 2 seats/],
      ['tokens', { match: 'three', seat: 3, player: 'p' }, /no such "seat"/],
      ['tokens', { match: 'm', seat: 0, player: 'p', guests: [{ seat: 0, player: 'q' }] },
        /of its own/],
      ['tokens', { match: 'm', seat: 0, player: 'p', guests: [{ seat: 1 }] }, /"guests", "player"/],
      ['tokens', { match: 'm', seat: 'spectator', player: 'p', guests: [{}] }, /spectator/],
      ['tokens', { match: 'm', seat: 0, player: 'p',
        guests: [1, 2, 3]
          .map((seat) => ({ seat, player: 'q', private: { a: 'a'.repeat(1000) } })) },
      /at most 4096 bytes/],
    ]) {
      const response = await server.admin(path, 'POST', body);
      assert.equal(response.status, 400);
      assert.match((await response.json()).error, pattern);
    }
    await volleyd(['--game', shopModule(), '--max-matches', 1000])
      .fails(1, /at most 959 .* 4 seats/);
  });

  test('a client chooses the seats of the match that it creates', async () => {
    const server = await serveShop(['--seats', 3]);
    assert.equal((await server.create('usual')).seat_count, 3);
    await server.bot('m', '--guests', 3).fails(1, /too few seats/);
    const couch = server.bot('m', '--guests', 3, '--seats', 4, '--settings', '{"steps":30}');
    assert.equal((await couch.result()).scores.length, 4);
  });
});

test('commands outlast a kill, and are in the replay and the hash logs', async () => {
  const [data, logs] = [folder(), folder()];
  const args = ['--data', data, '--hash-logs', '--port', await lastingPort()];
  let server = await serveShop(args);
  await server.create('m', { seats: 3, settings: { steps: 330 } });
  const bots = [server.bot('m', '--seat', 0, '--hash-log', `${logs}/0.jsonl`)];
  await server.event('joined'); // A guest takes the first seat that is free.
  bots.push(server.bot('m', '--seat', 1, '--guests', 1));
  await reached(bots[0], 110);
  await server.stop();
  server = await serveShop(args);
  await agree(...bots);
  const { scores, replay } = await awaitResult(server, 'm');
  assert.match(await tool('replay', 'verify', `${data}/${replay}`).output(), /ticks agree/);
  const { commands } = await tool('replay', 'info', '--json', `${data}/${replay}`).result();
  assert.equal(commands, scores[0] + scores[1] + scores[2]);

  // A bot's last command may be for a tick after the victory.
  const unrun = (await bots[0].result()).commands - scores[0];
  assert.ok(unrun === 0 || unrun === 1, `${unrun} commands have not run`);
  const serverLog = `${data}/${filesIn(data, '.jsonl')[0]}`;
  assert.match(readFileSync(serverLog, 'utf8'),
    /"seat2":"\w{64}".*"player_commands":\[\{"seat":0,/);
  for (const other of [serverLog, `${data}/${replay}`]) {
    await tool('desync', `${logs}/0.jsonl`, other).output();
  }
});

test('`volley synctest` plays the seats that it is given, up to those of the game', async () => {
  await volley('synctest', '--game', shopModule(), '--seats', 3, '--ticks', 60).output();
  await volley('synctest', '--seats', 3).fails(2, /--seats/);
});
