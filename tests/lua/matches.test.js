// The `lua` game through the stock programs: matches, errors, reloads and `volley check`.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { after, describe, test } from 'node:test';

import { assertInStep, inMatch, playMatch, resultOf, serveGame } from '../sandbox/games.js';
import { folder, reached, stopAll, until, volley } from '../support/processes.js';

after(stopAll);

describe('the lua game', { concurrency: 2 }, () => {
  test('`volley new --lua` writes a game that bots play in step', async () => {
    const pack = `${folder()}/my game`;
    await volley('new', '--lua', pack).output();
    assert.ok(existsSync(`${pack}/.types/volley.lua`));
    assert.doesNotMatch(await volley('check', pack).output(), /volley\.lua/);
    const server = await serveGame('lua', '--pack', pack);
    const bots = [1, 2].map((seed) => server.bot('m', '--seed', seed));
    await until(() => bots.every((bot) => bot.lines.at(-1)?.team_score > 0));
    await server.ask('matches/m', 'DELETE');
    assert.ok((await assertInStep(server, 'm', bots)).team_score > 0);
  });

  test('ordinary Lua rolls back', () =>
    volley('synctest', '--game', 'lua', 'tests/sandbox/games/swarm', '--ticks', 30)
      .output());

  test('an error ends one match, and is told to the log and to its clients', async () => {
    const server = await serveGame('lua', '--pack', folder({
      'main.lua': `return { configure = function(settings) at = settings.at end,
        step = function() if volley.tick == at then require('part').run() end
          if volley.tick == 90 then volley.finish('victory') end end }`,
      'part.lua': 'return {\nrun = function() return #nil end }',
    }));
    await server.create('bad', { settings: { at: 30 } });
    const bots = [server.bot('bad'), server.bot('bad')];
    assert.equal((await playMatch(server, 'good')).outcome, 'victory');

    const TRACE = /part\.lua:2: attempt to get length[^]*stack traceback:[^]*main\.lua:2: /;
    const { outcome, message } = await resultOf(server, 'bad');
    assert.equal(outcome, 'abandoned');
    assert.match(message, TRACE);
    assert.match((await server.event('ended', inMatch('bad'))).message, TRACE);
    for (const bot of bots) {
      await bot.status;
      assert.match(bot.stdout + bot.stderr, TRACE);
    }
  });

  test('a saved script reaches a running match, a late joiner and the replay', async () => {
    const script = (amount) => `local n = 0
      return { step = function() n = n + ${amount} volley.set_score(n) end }`;
    const pack = folder({ 'main.lua': script(1) });
    const server = await serveGame('lua', '--pack', pack, '--watch');
    const bots = [server.bot('m'), server.bot('m')];
    await reached(bots[0], 30);
    writeFileSync(`${pack}/main.lua`, script('+'));
    await server.event('pack_error', ({ message }) => /main\.lua:2: /.test(message));
    writeFileSync(`${pack}/main.lua`, script(1e6));
    await server.event('reloaded');
    bots.push(server.bot('m', '--spectate'));
    await until(() => bots.every((bot) => bot.lines.at(-1)?.team_score > 1e6));
    await server.ask('matches/m', 'DELETE');
    const { team_score: score, tick } = await assertInStep(server, 'm', bots);
    assert.equal(Math.floor(score / 1e6) + (score % 1e6), tick, 'each tick has counted once');
  });

  test('under --watch, an error waits for its fix, also before any reload', async () => {
    const script = (amount) => `return { step = function()
      volley.set_score(volley.seats + ${amount}) volley.finish('victory') end }`;
    const pack = folder({ 'main.lua': script('typo') });
    const server = await serveGame('lua', '--pack', pack, '--watch', '--seats', 1);
    const bot = server.bot('m');
    await server.event('game_output', ({ message }) => /main\.lua:2: .*typo/.test(message));
    await reached(bot, 10);
    writeFileSync(`${pack}/main.lua`, script(6));
    const { outcome, team_score: score } = await assertInStep(server, 'm', [bot]);
    assert.deepEqual([outcome, score], ['victory', 7]);
  });

  test("a script's save outlives it, and a script with none saves its state", async () => {
    const script = (more) => folder({
      'main.lua': `local n, stop = 0, 20
        return { ${more} step = function(players)
          n = n + 1 volley.set_score(n) volley.set_stat('seats', volley.seats)
          if volley.tick == stop and volley.seats == 4 then volley.finish('victory') end end }`,
    });
    const load = 'load = function(saved) n = saved.n end,';
    const [old, current, plain] =
      [script('save = function() return { n = n } end,'), script(load), script('')];
    const server = await serveGame('lua', '--pack', old, '--pack', current, '--pack', plain);
    async function saveOf(name, pack) {
      await server.create(name, { pack: basename(pack), seats: 1 });
      await reached(server.bot(name), 30);
      await server.ask(`matches/${name}`, 'DELETE');
      const { instance, team_score: score } = await resultOf(server, name);
      const bytes = await (await server.admin(`saves/${instance}`)).arrayBuffer();
      return [Buffer.from(bytes).toString('base64'), score];
    }
    const [[own, ownScore], [whole, wholeScore]] =
      await Promise.all([saveOf('own', old), saveOf('whole', plain)]);

    await server.create('four', { save: own, pack: basename(current), seats: 4 });
    const result = await assertInStep(server, 'four', [1, 2, 3, 4].map(() => server.bot('four')));
    assert.deepEqual([result.team_score, result.stats.team.seats], [ownScore + 20, 4]);

    await server.create('again', { save: whole });
    await reached(server.bot('again'), 1);
    await server.ask('matches/again', 'DELETE');
    const { team_score: score, tick } = await resultOf(server, 'again');
    assert.equal(score, wholeScore + tick);
  });

  test("the page's decoded files have a limit, and idle ones give way", async ({ mock }) => {
    const { DecodedFiles } = await import('../../clients/web/lua/files.js');
    const [released, problems] = [[], []];
    const decode = async ({ id }) =>
      ({ value: id, size: 300 << 20, release: () => released.push(id) });
    const files = new DecodedFiles('PNG', decode, (problem) => problems.push(problem));
    const file = (id) => ({ id, read: () => ({ id }) });
    let nowMs = 0;
    mock.method(performance, 'now', () => nowMs);
    const decodeAll = (...ids) => Promise.all(ids.map((id) => files.whenDecoded(file(id))));
    assert.deepEqual(await decodeAll(1, 2, 3), [1, 2, undefined]);
    assert.deepEqual(problems, ['the PNGs in use take over 512 MiB']);
    nowMs = 5000;
    assert.deepEqual([await decodeAll(2, 3), released], [[2, 3], [1]]);
  });

  test('`volley check` names each syntax error', async () => {
    const pack = folder({ 'main.lua': 'return { step = print }', 'a.lua': '\nif', 'b.lua': '' });
    for (const path of [pack, `${pack}/main.lua`, `${pack}/a.lua`]) {
      await volley('check', path).fails(1, /a\.lua:2: unexpected symbol near <eof>/);
    }
    assert.equal(await volley('check', `${pack}/b.lua`).output(), '');
  });

  test('`volley check` finds a misspelt function, and a `save` with no `load`', async () => {
    const check = (more) =>
      volley('check', folder({ 'main.lua': `return { step = print, ${more} }` }));
    await check('comand = print').fails(1, /never calls `comand`; did you mean `command`/);
    await check('darw = print').fails(1, /did you mean `draw`/);
    await check('save = print').fails(1, /`save` and no `load`/);
    await check('wave = print, commands = print').output();
  });

  test('the manual and the type definitions have every function', async () => {
    const manual = readFileSync('docs/lua.md', 'utf8');
    await volley('check', folder({ 'main.lua': /```lua\n([^]*?)```/.exec(manual)[1] })).output();
    const listing = volley('check', folder({
      'main.lua': `local names = {}
        for prefix, each in pairs { [''] = volley, ['patterns.'] = volley.patterns,
            ['graphics.'] = volley.graphics } do
          for name, value in pairs(each) do
            if type(value) == 'function' then names[#names + 1] = prefix .. name end
          end
        end
        error('<' .. table.concat(names, ' ') .. '>')`,
    }));
    await listing.output(1);
    const names = /<([\w. ]+)>/.exec(listing.stderr)[1].split(' ').sort();
    const types = readFileSync('examples/starfall/.types/volley.lua', 'utf8');
    assert.deepEqual([...types.matchAll(/^function volley\.([\w.]+)/gm)].map((m) => m[1]).sort(),
      names);
    for (const name of names) assert.ok(manual.includes(`${name.split('.').at(-1)}(`), name);
  });
});
