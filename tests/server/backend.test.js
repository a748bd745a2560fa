// What a studio's backend relies on: games and packs, setting matches up, results and webhooks.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import {
  appendFileSync, copyFileSync, cpSync, mkdirSync, readFileSync, rmSync,
} from 'node:fs';
import { createServer } from 'node:https';
import { basename } from 'node:path';
import { after, describe, test } from 'node:test';

import {
  agree, folder, lastingPort, shortPack, stopAll, until, volley, volleyd,
} from '../support/processes.js';
import {
  WEBHOOK_SECRET, awaitResult, count, endMatches, gameModule, keyFlags, pair, receiver, secretFile,
  serveAdmin, serveTally, webhookFlags,
} from './support.js';

after(stopAll);

const games = (...names) => names.flatMap((name) => ['--game', gameModule(name)]);

function copyDatabase(from, to) {
  rmSync(`${to}/volley.db-shm`, { force: true });
  for (const name of ['volley.db', 'volley.db-wal']) {
    copyFileSync(`${from}/${name}`, `${to}/${name}`);
  }
}

describe('games and packs', { concurrency: true }, () => {
  test('one server plays several games and versions, and a hello picks', async () => {
    const server =
      await serveAdmin([...games('abacus-1', 'tally-2', 'tally-1'), '--min-players', 1]);
    const play = (match, name) => server.bot(match, ...games(name), '--ticks', 30);
    await Promise.all(['abacus-1', 'tally-1', 'tally-2'].map(async (name) => {
      await play(name, name).output();
      const { game, version } = await server.event('ended', (line) => line.match === name);
      assert.equal(`${game}-${version}`, name);
    }));
    assert.equal((await server.create('newest')).version, 2);
    assert.equal((await server.create('old', { game: 'tally', version: 1 })).version, 1);
    await play('newest', 'tally-1').fails(1, /tally version 2.*client must be upgraded/);
    await play('old', 'tally-2').fails(1, /this match .*tally version 1/);
    await play('old', 'abacus-1').fails(1, /tally/);
    await play('m', 'tally-3').fails(1, /server must be upgraded/);
    await server.bot('m').fails(1, /abacus version 1, tally version 2, .*not the game .shooter./);
    const newer = await serveAdmin(games('tally-2'));
    await newer.bot('m', ...games('tally-1')).fails(1, /client must be upgraded/);
  });

  test('a wrong module or pack stops the start, and is named', async () => {
    const files = folder({ 'text.so': 'not a library' });
    copyFileSync(gameModule(), `${files}/twin.so`);
    await volleyd(['--game', `${files}/none.so`]).fails(1, /none\.so/);
    await volleyd(['--game', `${files}/text.so`]).fails(1, /text\.so/);
    await volleyd([...games('tally-2'), '--game', `${files}/twin.so`]).fails(1, /twin\.so.*tally/s);
    await volleyd([...games('tally-2', 'abacus-1'), '--pack', files])
      .fails(1, /tally version 2: .*level\.txt.*abacus version 1: /s);
    const namesakes = [10, 20].map((ticks) => {
      const pack = `${folder()}/levels`;
      cpSync(shortPack(ticks), pack, { recursive: true });
      return ['--pack', pack];
    });
    await volleyd(namesakes.flat()).fails(1, /another pack is named 'levels'/);
  });

  test('every pack is served, and the last is the default', async () => {
    const short = shortPack(30);
    const config = folder({ config: JSON.stringify({ pack: [short, 'destroids', 'embers'] }) });
    const server = await serveAdmin(['--config', `${config}/config`, '--min-players', 1]);
    const lobby = await (await fetch(`${server.url}matches`)).json();
    assert.deepEqual([lobby.packs, lobby.default_pack],
      [[basename(short), 'destroids', 'embers'], 'embers']);
    assert.equal((await server.create('usual')).pack, 'embers');
    await server.create('m', { pack: basename(short) });
    assert.equal((await server.bot('m').result()).outcome, 'victory');
    assert.equal((await server.event('ended')).pack, basename(short));
  });
});

describe('a backend', { concurrency: true }, () => {
  test('is told what is wrong with a match that it asks for', async () => {
    const server = await serveTally([]);
    for (const [body, pattern] of [
      [{ pack: 'nothing' }, /"pack".*it has default/], [{ pack: 5 }, /"pack" must be a string/],
      [{ game: 'chess' }, /"game"/], [{ version: 9 }, /"version"/],
      [{ seed: 5 }, /"seed" must be a string/], [{ seed: '-1' }, /"seed"/],
      [{ seed: '007' }, /"seed"/],
      [{ seed: '18446744073709551616' }, /"seed"/], [{ settings: [] }, /must be a JSON object/],
      [{ settings: { ticks: 0 } }, /refused.*ticks/],
      [{ settings: { a: 'a'.repeat(1024) } }, /1024/],
    ]) {
      const response = await server.admin('matches', 'POST', { name: 'm', ...body });
      assert.equal(response.status, 400, JSON.stringify(body));
      assert.match((await response.json()).error, pattern);
    }
    const repeated = await server.admin('matches', 'POST', '{"name": "a", "name": "b"}');
    assert.match((await repeated.json()).error, /"name" appears twice/);
    const nested = '{"name": "a", "settings": {"b": [{"ticks": 1, "ticks": 2}]}}';
    assert.match((await (await server.admin('matches', 'POST', nested)).json()).error,
      /"ticks" appears twice/);
    assert.deepEqual(await server.ask('matches'), []);
    assert.equal((await server.create('m', { seed: '0xff' })).seed, '255');
  });

  test('gets back all that it set up, and the game\'s stats, after a crash too', async () => {
    const data = folder();
    const args = [...keyFlags(), '--data', data, '--port', await lastingPort()];
    const first = await serveTally(args);
    const settings = '{"order":9007199254740993,"note":"é \\": }"}';
    const { instance } = await first.ask('matches', 'POST',
      `\uFEFF{ "name": "m:\\"", "seed" : "18446744073709551615",\r\n "settings": ${settings} }`);
    const bots = await Promise.all(['ada', 'bo'].map(async (player, seat) => {
      const { token } = await first.ask('tokens', 'POST', `{"match": "m:\\"", "seat": ${seat},
        "player": "${player}", "data": {"bonus": ${seat + 7}, "hero": "é"}}`);
      return first.bot('m:"', '--token', token, '--corrupt-at', 20 * seat);
    }));
    await first.event('desync');
    await first.passes('m:%22', 70);
    await first.stop();

    const second = await serveTally(args);
    await second.endOnceRejoined('m:"');
    const [{ hash, confirmed_tick: tick }] = await agree(...bots);
    const text = await (await second.admin('results?after=0')).text();
    const [result] = JSON.parse(text);
    for (const exact of [settings, '{"bonus":8,"hero":"é"}', '"gold":5000000000000001']) {
      assert.ok(text.includes(exact), `${exact} is not in ${text}`);
    }
    assert.deepEqual(result, {
      ...result, instance, hash, tick, game: 'tally', version: 2, pack: 'default',
      seed: '18446744073709551615', outcome: 'abandoned', players: ['ada', 'bo'], desyncs: 1,
    });
    assert.deepEqual(result.stats.seats, [{ bonus: 7 }, { bonus: 8 }]);
    assert.deepEqual(Object.keys(result.stats.team), ['steps', 'gold']);
    await volley('replay', 'verify', ...games('tally-2'), `${data}/${result.replay}`).output();
  });

  test('pages through results with none missed or repeated, through crashes', async () => {
    const data = folder();
    const args = ['--data', data, '--max-matches', 1900];
    const old = Array.from({ length: 1990 }, (_, i) => ({ cursor: `${i + 1}`, match: `old${i}` }));
    mkdirSync(`${data}/results`);
    for (const [i, result] of old.entries()) {
      const file = `${i - (i % 1000) + 1}`.padStart(20, 0);
      appendFileSync(`${data}/results/${file}.jsonl`, `${JSON.stringify(result)}\n`);
    }
    appendFileSync(`${data}/results/${'1001'.padStart(20, 0)}.jsonl`, '{"cursor":"9');
    const [expected, seen] = [old.map(({ match }) => match), []];
    let server;
    for (let round = 0; round < 3; round++) {
      server = await serveTally(args);
      const names = Array.from({ length: 8 }, (_, i) => `${round}-${i}`);
      await endMatches(server, names);
      expected.push(...names);
      for (let page; page?.length !== 0; seen.push(...page)) {
        page = await server.ask(`results?after=${seen.at(-1)?.cursor ?? 0}&limit=700`);
        assert.ok(page.length <= 700);
      }
      await server.stop();
    }
    assert.deepEqual(seen.map(({ match }) => match), expected);
    server = await serveTally(args);
    assert.deepEqual(await server.ask('results'), seen.slice(-1000));
    assert.equal((await server.admin('results?after=x')).status, 400);
  });

  test('gets one result of a match, wherever a crash falls around its end', async () => {
    for (const ending of ['victory', 'abandoned']) {
      const data = folder();
      const first = await serveTally(['--data', data, '--min-players', 1]);
      await first.create('m', { settings: { ticks: ending === 'victory' ? 60 : 9999 } });
      const bot = first.bot('m');
      await first.event('started');
      await first.ask('results');
      const unfinished = folder();
      copyDatabase(data, unfinished);
      if (ending === 'abandoned') await first.ask('matches/m', 'DELETE');
      await bot.output();
      const [{ instance, hash }] = await first.ask('results');
      await first.stop();

      for (const isResultLost of [false, true]) {
        if (isResultLost) copyDatabase(unfinished, data);
        const server = await serveTally(['--data', data]);
        await awaitResult(server, 'm');
        assert.deepEqual((await server.ask('results')).map((r) => [r.instance, r.hash, r.outcome]),
          [[instance, hash, ending]]);
        await server.stop();
      }
    }
  });

  test('misses no result of a server with --no-data that was restarted', async () => {
    const first = await serveTally(['--no-data']);
    await endMatches(first, ['a', 'b']);
    const { cursor } = (await first.ask('results')).at(-1);
    const second = await serveTally(['--no-data']);
    await endMatches(second, ['c']);
    assert.equal((await second.ask(`results?after=${cursor}`))[0].match, 'c');
  });
});

describe('webhooks', { concurrency: true }, () => {
  test('tell of a match from its first player to its end, in order', async () => {
    const hooks = await receiver();
    const server = await serveTally(['--data', folder(),
      ...webhookFlags(`http://localhost:${hooks.port}/hooks/volley?env=a%20b`)]);
    const settings = { ticks: 1e6, pad: 'é'.repeat(490) };
    const { instance } = await server.create('é', { settings });
    const bots = [server.bot('é', '--player', 'ada'), server.bot('é', '--corrupt-at', 20)];
    await hooks.took('match.desync');
    await server.ask('matches/é', 'DELETE');
    await agree(...bots);
    await until(() => hooks.taken.length === 7);
    assert.deepEqual(hooks.attempts.map(({ type }) => type), ['player.joined', 'player.joined',
      'match.started', 'match.desync', 'match.ended', 'player.left', 'player.left']);
    assert.equal(new Set(hooks.attempts.map(({ id }) => id)).size, 7);
    for (const { data, request } of hooks.attempts) {
      assert.deepEqual([data.match, data.instance, request.url, request.headers.host],
        ['é', instance, '/hooks/volley?env=a%20b', `localhost:${hooks.port}`]);
    }
    const [result] = await server.ask('results');
    const { data: posted } = await hooks.took('match.ended');
    assert.deepEqual({ ...posted, cursor: result.cursor, format: 1 }, result);
    assert.ok(!server.stdout.includes(WEBHOOK_SECRET.slice(6)));
  });

  test('are sent again, under one id, through errors, an outage and a crash', async () => {
    const [data, port] = [folder(), await lastingPort()];
    const args = ['--data', data, ...webhookFlags(`http://127.0.0.1:${port}/`)];
    const first = await serveTally(args);
    await endMatches(first, ['a', 'b']);
    await first.event('webhook_error');
    const answer = () => [500, 302, 404][hooks.attempts.length % 3];
    const hooks = await receiver({ port, answer });
    await until(() => hooks.attempts.length >= 4);
    await first.stop();

    hooks.answer = ({ data: { match } }) => (match === 'a' ? 500 : 200);
    const second = await serveTally(args);
    await hooks.took('match.ended', ({ match }) => match === 'b');
    hooks.answer = () => 200;
    await hooks.took('match.ended', ({ match }) => match === 'a');
    assert.equal(new Set(hooks.attempts.map(({ id, body }) => id + body)).size, 2);
    await until(async () => await second.metric('webhooks_owed') === 0);
    await second.stop('SIGTERM');
    const attempts = hooks.attempts.length;
    assert.equal(await (await serveTally(args)).stop('SIGTERM'), 0);
    assert.equal(hooks.attempts.length, attempts);
  });

  test('hold up no match while the receiver hangs, and are then sent again', async () => {
    const hooks = await receiver({ answer: () => undefined });
    const server = await serveTally(webhookFlags(`http://127.0.0.1:${hooks.port}`));
    await server.create('m', { settings: { ticks: 60 } });
    await agree(...pair(server, 'm'));
    assert.equal(hooks.taken.length, 0);
    hooks.answer = () => 200;
    await until(() => hooks.taken.some(({ id }) => id === hooks.attempts[0].id));
    assert.match((await server.event('webhook_error')).message, /no answer within/);
  });

  test('of a server that stops are sent before it does', async () => {
    const hooks = await receiver();
    const server = await serveTally(webhookFlags(`http://127.0.0.1:${hooks.port}`));
    await server.create('m');
    assert.equal(await server.stop('SIGTERM'), 0);
    assert.equal(hooks.taken[0].data.outcome, 'abandoned');
  });

  test('go over HTTPS, only to a receiver whose certificate is trusted and its own', async () => {
    const certify = (names) => {
      const at = folder();
      execFileSync('openssl', ['req', '-x509', '-newkey', 'ec',
        '-pkeyopt', 'ec_paramgen_curve:P-256',
        '-nodes', '-keyout', `${at}/key`, '-out', `${at}/cert`, '-days', '1', '-subj', '/CN=test',
        '-addext', `subjectAltName=${names}`], { stdio: 'ignore' });
      const options = { key: readFileSync(`${at}/key`), cert: readFileSync(`${at}/cert`) };
      return { trust: { SSL_CERT_FILE: `${at}/cert` }, create: (on) => createServer(options, on) };
    };
    const [own, other] = [certify('DNS:localhost,IP:127.0.0.1'), certify('DNS:other.invalid')];
    await Promise.all([
      [own, 'localhost', own.trust, true], [own, '127.0.0.1', own.trust, true],
      [own, 'localhost', other.trust, false], [other, 'localhost', other.trust, false],
    ].map(async ([{ create }, host, trust, isTaken]) => {
      const hooks = await receiver({ create });
      const server = await serveTally(webhookFlags(`https://${host}:${hooks.port}/`), trust);
      await endMatches(server, ['m']);
      await until(() => hooks.taken.length + count(server, 'webhook_error') > 0);
      assert.equal(hooks.attempts.length > 0, isTaken, server.stdout);
      if (isTaken) return;
      assert.match((await server.event('webhook_error')).message,
        create === own.create ? /certificate.*self.signed/ : /subject name matches.*localhost/);
    }));
  });

  test('need a true address and secret', async () => {
    const url = 'http://127.0.0.1:1/';
    await volleyd(['--webhook', url]).fails(2, /needs --webhook-secret-file/);
    for (const wrong of ['ftp://a/', 'http://', 'http://a:b@c/', 'http://a:0/', 'http://a/b c']) {
      await volleyd(webhookFlags(wrong)).fails(2, /--webhook: /);
    }
    for (const wrong of ['hunter2', 'whsec_c2hvcnQ=', `whsec_${'!'.repeat(44)}`]) {
      await volleyd(['--webhook', url, '--webhook-secret-file', secretFile(wrong)])
        .fails(1, /whsec_ and then 24 to 64 bytes/);
    }
  });
});
