// Saving a match and continuing it, through the admin API.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';

import {
  agree, folder, lastingPort, reached, shortPack, stopAll, volley,
} from '../support/processes.js';
import { awaitResult, pair, serveAdmin, serveShop, shopModule } from './support.js';

after(stopAll);

/** One player quits a long run. Returns its result, with its save in base64. */
async function quitRun(server, name, settings) {
  await server.create(name, { seats: 1, settings });
  await server.bot(name, '--ticks', 60).output();
  const result = await awaitResult(server, name);
  assert.deepEqual([result.outcome, result.has_save], ['abandoned', true]);
  const save = await server.download(`saves/${result.instance}`);
  return { ...result, save: save.toString('base64') };
}

async function assertRefused(server, body, pattern) {
  const response = await server.admin('matches', 'POST', { name: 'refused', ...body });
  assert.equal(response.status, 400);
  assert.match((await response.json()).error, pattern);
}

async function assertStandsAlone(server, result, module) {
  const copy = `${folder()}/match.vrp`;
  writeFileSync(copy, await server.download(`replays/${result.replay}`));
  assert.match(await volley('replay', 'verify', '--game', module, copy).output(), /ticks agree/);
  return copy;
}

async function continuesElsewhere(module) {
  const first = await quitRun(await serveShop([], module), 'first', { steps: 200 });
  const server = await serveShop([], module);
  const created = await server.create('second', { save: first.save });
  assert.deepEqual([created.continues, created.seat_count, created.settings],
    [first.instance, 1, { steps: 200 }]);
  await server.bot('second').output();
  const result = await awaitResult(server, 'second');
  assert.deepEqual([result.outcome, result.continues, result.tick],
    ['victory', first.instance, 200 - first.team_score]);
  assert.ok(result.scores[0] > first.scores[0] && first.scores[0] > 0);
  await assertStandsAlone(server, result, module);
  const won = (await server.download(`saves/${result.instance}`)).toString('base64');
  await assertRefused(server, { save: won }, /the saved game is over/);
}

describe('a save', { concurrency: true }, () => {
  let sandboxed;
  before(async () => {
    const name = `${folder()}/shop`;
    await volley('build', '-o', name, 'tests/net/shop.c', '-DSHOP_MODULE').output();
    sandboxed = `${name}.so`;
  });

  test('of a native game continues on another server', () => continuesElsewhere(shopModule()));
  test('of a sandboxed game does too', () => continuesElsewhere(sandboxed));

  test("in the game's own format goes from one build to any other", async () => {
    let { save, team_score: steps } = await quitRun(await serveShop(), 'm', { own_save: true });
    for (const module of [sandboxed, shopModule(2)]) {
      const server = await serveShop([], module);
      await server.create('m', { save, seats: 2, min_players: 1 });
      await server.bot('m', '--ticks', 30).output();
      const result = await awaitResult(server, 'm');
      assert.equal(result.team_score, steps + result.tick);
      await assertStandsAlone(server, result, module);
      save = (await server.download(`saves/${result.instance}`)).toString('base64');
      steps = result.team_score;
    }
  });

  test('that is a snapshot, or is no save, is refused with the reason', async () => {
    const server = await serveShop();
    const { save } = await quitRun(server, 'm', { steps: 999 });
    await assertRefused(await serveShop([], shopModule(2)), { save }, /snapshot of shop version 1/);
    await assertRefused(await serveAdmin([]), { save }, /does not play "shop"/);
    await assertRefused(server, { save, seed: '1' }, /keeps its match's settings and seed/);
    await assertRefused(server, { save: save.slice(0, 100) }, /damaged, or cut short/);
    await assertRefused(server, { save: '$$$' }, /base64/);
    await assertRefused(server, { save: '' }, /not a save/);
    await assertRefused(server, { save: 'AAAA'.repeat(1 << 20) }, /not a save/);
    await server.create('wrapped', { save: save.replace(/.{76}/g, '$&\r\n') });
    const stranger =
      await fetch(`${server.url}admin/matches`, { method: 'POST', body: ' '.repeat(20_000) });
    assert.equal(stranger.status, 413);
  });

  test('is asked for in vain of a match that has none', async () => {
    const server = await serveShop();
    const { instance } = await server.create('m');
    const statusOf = async (name) => (await server.admin(`saves/${name}`)).status;
    assert.equal(await statusOf(instance), 409);
    await server.ask('matches/m', 'DELETE');
    assert.equal((await awaitResult(server, 'm')).has_save, false);
    assert.deepEqual(await Promise.all([instance, '0123456789abcdef', 'm'].map(statusOf)),
      [404, 404, 404]);
  });

  test('outlasts a kill before its players come, and another while they play', async () => {
    const args = ['--data', folder(), '--port', await lastingPort()];
    let server = await serveShop(args);
    const first = await quitRun(server, 'first', { steps: 300 });
    await server.create('m', { save: first.save });
    await server.stop();
    server = await serveShop(args);
    const bot = server.bot('m');
    await reached(bot, 60);
    await server.stop();
    server = await serveShop(args);
    assert.equal((await bot.result()).outcome, 'victory');
    const result = await awaitResult(server, 'm');
    assert.deepEqual([result.continues, result.team_score], [first.instance, 300]);
    assert.ok(result.scores[0] > first.scores[0] + 8);
    await assertStandsAlone(server, result, shopModule());
  });

  test("of any tick of the shooter's replay plays on from there", async () => {
    const data = folder();
    const server = await serveAdmin(['--data', data, '--pack', shortPack(150)]);
    const [{ confirmed_tick: last }] = await agree(...pair(server, 'm'));
    const { replay } = await awaitResult(server, 'm');
    const path = `${folder()}/bug.save`;
    await volley('replay', 'save', `${data}/${replay}`).fails(2, /--output/);
    await volley('replay', 'save', `${data}/${replay}`, '--tick', 100, '--output', path).output();
    await server.create('again', { save: readFileSync(path, 'base64') });
    const [again] = await agree(...pair(server, 'again'));
    assert.deepEqual([again.outcome, again.confirmed_tick], ['victory', last - 100]);
  });
});

test('a failed `write_save` leaves a snapshot, and a warning', async () => {
  const server = await serveShop();
  const { save } = await quitRun(server, 'unsaved', { save_fails: true });
  const { message } = await server.event('game_warning');
  assert.match(message, /only a snapshot: the game has failed/);
  await server.create('next', { save });
});
