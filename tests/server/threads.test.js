// Every thread of the server at work at once, under ThreadSanitizer.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, before, test } from 'node:test';

import {
  acquainted, begin, download, finish, mended, playOn, startRedis, total,
} from '../fleet/support.js';
import {
  BUILD, FREE_PORTS, Process, agree, folder, lastingPort, listening, stopAll, until,
} from '../support/processes.js';
import {
  adminFlags, awaitResult, count, faultySeed, fillDisk, freeDisk, gameModule, of, receiver,
  webhookFlags, withAdmin,
} from './support.js';

after(stopAll);

const SANITIZED = `${BUILD}/thread-sanitized`;

before(async () => {
  await new Process('meson', ['setup', SANITIZED, '-Db_sanitize=thread', '-Doptimization=1',
    '-Ddebug=true', '-Dtests=false', '-Dweb=disabled', '-Ddesktop=disabled'],
  { env: { CC: 'gcc' } }).output();
  await new Process('ninja', ['-C', SANITIZED, 'volleyd']).output();
});

/** The sanitizer's map of memory does not fit every kernel's random addresses, hence setarch. */
async function serveSanitized(args, env) {
  const game = ['--game', gameModule()];
  const server = withAdmin(await listening(new Process('setarch', ['-R', `${SANITIZED}/volleyd`,
    ...FREE_PORTS, ...game, ...adminFlags(), '--hash-logs', '--busy-percent', 100, ...args],
  { env: { TSAN_OPTIONS: 'exitcode=0', ...env } })));
  const { bot } = server;
  server.bot = (match, ...rest) => bot(match, ...game, ...rest);
  return server;
}

async function flakyReceiver() {
  const hooks = await receiver({ answer: () => (hooks.attempts.length % 3 ? 204 : 500) });
  return Object.assign(hooks, { flags: webhookFlags(`http://localhost:${hooks.port}`) });
}

const browse = (server) => Promise.all(
  ['admin/results?after=0', 'admin/replays', 'admin/bundles', 'admin/matches', 'metrics', '']
    .map(async (path) => (await server.admin(`../${path}`)).arrayBuffer()));

async function failDiskForAWhile(server) {
  fillDisk(server);
  await until(async () => await server.metric('disk_errors_total') > 3);
  freeDisk(server);
}

// libuv closes a file by a raw system call, which the sanitizer does not see. So it takes the next
// use of that descriptor's number for a race.
const IS_REUSED_DESCRIPTOR = /Location is file descriptor .*\n.*\n.*\(libuv\.so/;

async function stopWithoutRaces(last, others) {
  const status = await last.stop('SIGTERM');
  const reports = [last, ...others].flatMap(({ stderr }) => stderr.split(/^=+$/m))
    .filter((text) => /ThreadSanitizer: (?!reported)/.test(text))
    .filter((text) => !IS_REUSED_DESCRIPTOR.test(text));
  assert.equal(reports.length, 0, reports.join(''));
  assert.equal(status, 0);
}

test('journals, bundles, recovery, results, webhooks and the log have no data race', async () => {
  const hooks = await flakyReceiver();
  const sidecar = createServer((_, response) => response.end('{}')).unref();
  await once(sidecar.listen(0, '127.0.0.1'), 'listening');
  const args = ['--port', await lastingPort(), '--data', folder(), ...hooks.flags];
  const start = () => serveSanitized(args, { AGONES_SDK_HTTP_PORT: sidecar.address().port });

  const first = await start();
  const names = ['a', 'b', 'c'];
  const matches = names.map((name) => [30, 400].map((at) => first.bot(name, '--corrupt-at', at)));
  await until(async () => await browse(first) && count(first, 'bundle') >= names.length);
  await first.stop();

  const second = await start();
  await until(async () => await browse(second) && count(second, 'recovered') === names.length);
  await failDiskForAWhile(second);
  await until(async () => await browse(second) && count(second, 'bundle') > 0);
  for (const name of names) await second.ask(`matches/${name}`, 'DELETE');
  await Promise.all(matches.map((bots) => agree(...bots)));
  await Promise.all(names.map((name) => hooks.took('match.ended', of(name))));
  await stopWithoutRaces(second, [first]);
  sidecar.close();
});

test('nor has a fleet, through a hang, a flush, a kill, a full disk and a drain', async () => {
  const [redis, hooks] = [await startRedis(), await flakyReceiver()];
  const servers = await Promise.all([0, 1, 2].map((index) => serveSanitized(
    ['--fleet', `redis://localhost:${redis.port}`, '--data', folder(), ...hooks.flags],
    index === 1 ? { TALLY_SERVER: process.pid } : {})));
  const [killed, drained, last] = servers;
  await acquainted(servers);
  await mended(servers);
  const names = ['a', 'b', 'c'];
  const matches = await Promise.all(servers.map((server, i) => begin(server, names[i])));
  for (const seat of [0, 1]) last.bot('desync', '--corrupt-at', 30 * seat, '--ticks', 120);
  await until(async () => await browse(killed) && count(last, 'bundle') > 0);

  // The sanitizer holds a signal back until a call of the C library, so this game blocks in one.
  await drained.create('hang', { seed: faultySeed('step', 'block') });
  for (const seat of [0, 1]) drained.bot('hang', '--seat', seat);
  assert.match((await awaitResult(last, 'hang')).message, /hung/);
  await playOn(matches.flat());

  redis.ask('flushall');
  await awaitResult(killed, 'desync');
  await mended(servers);
  await playOn(matches.flat());
  await killed.stop();
  await until(async () => await browse(last) && total([drained, last], 'recovered', of('a')) > 0);
  await failDiskForAWhile(last);
  assert.equal(await drained.stop('SIGTERM'), 0, drained.stderr);
  await playOn(matches.flat());
  for (const [i, name] of names.entries()) {
    await download(last, `replays/${(await finish(last, matches[i], name)).replay}`);
    await hooks.took('match.ended', of(name));
  }
  await stopWithoutRaces(last, [killed, drained]);
});
