// Every thread of the server at work at once, under ThreadSanitizer.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, test } from 'node:test';

import {
  BUILD, FREE_PORTS, Process, agree, folder, lastingPort, listening, stopAll, until,
} from '../support/processes.js';
import { adminFlags, count, gameModule, receiver, webhookFlags, withAdmin } from './support.js';

after(stopAll);

const SANITIZED = `${BUILD}/thread-sanitized`;

test('journals, bundles, recovery, results, webhooks and the log have no data race', async () => {
  await new Process('meson', ['setup', SANITIZED, '-Db_sanitize=thread', '-Doptimization=1',
    '-Ddebug=true', '-Dtests=false', '-Dweb=disabled', '-Ddesktop=disabled'],
  { env: { CC: 'gcc' } }).output();
  await new Process('ninja', ['-C', SANITIZED, 'volleyd']).output();

  const hooks = await receiver({ answer: () => (hooks.attempts.length % 3 ? 204 : 500) });
  const sidecar = createServer((_, response) => response.end('{}')).unref();
  await once(sidecar.listen(0, '127.0.0.1'), 'listening');
  const args = [...FREE_PORTS, '--port', await lastingPort(), '--game', gameModule(),
    ...adminFlags(), '--data', folder(), '--hash-logs', '--busy-percent', 100,
    ...webhookFlags(`http://127.0.0.1:${hooks.port}`)];
  // The sanitizer's map of memory does not fit every kernel's random addresses.
  const start = async () => withAdmin(await listening(new Process('setarch', ['-R',
    `${SANITIZED}/volleyd`, ...args], { env: { AGONES_SDK_HTTP_PORT: sidecar.address().port } })));
  const browse = (server) =>
    Promise.all(['results?after=0', 'replays', 'bundles'].map((path) => server.ask(path)));

  const first = await start();
  const names = ['a', 'b', 'c'];
  const matches = names.map((name) => [30, 400].map((tick) =>
    first.bot(name, '--game', gameModule(), '--corrupt-at', tick)));
  await until(async () => await browse(first) && count(first, 'bundle') >= names.length);
  await first.stop();

  const second = await start();
  const limit = (size) =>
    execFileSync('prlimit', [`--pid=${second.child.pid}`, `--fsize=${size}:`]);
  await until(async () => await browse(second) && count(second, 'recovered') === names.length);
  limit(1);
  await until(async () => await second.metric('disk_errors_total') > 3);
  limit('unlimited');
  await until(async () => await browse(second) && count(second, 'bundle') > 0);
  for (const name of names) await second.ask(`matches/${name}`, 'DELETE');
  await Promise.all(matches.map((bots) => agree(...bots)));
  await Promise.all(names.map((name) => hooks.took('match.ended', ({ match }) => match === name)));
  const status = await second.stop('SIGTERM');
  assert.doesNotMatch(first.stderr + second.stderr, /ThreadSanitizer/);
  assert.equal(status, 0);
  sidecar.close();
});
