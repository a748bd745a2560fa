// What worked with the last release works today: its clients, its server, its files, its programs.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { after, describe, test } from 'node:test';

import { mintToken } from '../support/mint-token.js';
import {
  BUILD, Process, RELEASE, agree, folder, lastingPort, listening, reached, shortPack, stopAll,
  volley,
} from '../support/processes.js';

after(stopAll);

const KEY = 'c3'.repeat(32);
const PROGRAMS = { release: `${RELEASE}/bin`, today: BUILD };

const serve = (version, keyed, ...args) => listening(new Process(`${PROGRAMS[version]}/volleyd`, [
  '--port', 0, '--http-port', 0, '--busy-percent', 100,
  ...(keyed ? ['--key-file', `${folder({ key: KEY })}/key`] : []), ...args]));

function bot(version, address, keyed, seat, ...args) {
  const token = mintToken(KEY, { match: 'm', seat, player: version, expires: 4e9 });
  return new Process(`${PROGRAMS[version]}/volley`, ['bot', '--connect', address, '--match', 'm',
    '--json', '--progress', ...(keyed ? ['--token', token] : ['--seat', seat]), ...args]);
}

describe('the release', { concurrency: 4 }, () => {
  for (const keyed of [false, true]) {
    const how = keyed ? 'with a key' : 'with no key';

    for (const [host, guest] of [['release', 'today'], ['today', 'release']]) {
      test(`${guest}'s client resyncs on ${host}'s server, ${how}`, async () => {
        const [data, log] = [folder(), `${folder()}/log`];
        const server = await serve(host, keyed, '--data', data, '--hash-logs');
        const { port } = await volley('relay', '--port', 0, '--connect', server.address,
          '--delay', 20, '--loss', 5).event('listening');
        const [faulty] = await agree(
          bot(guest, `127.0.0.1:${port}`, keyed, 0, '--ticks', 300, '--corrupt-at', 200,
            '--hash-log', log),
          bot(host, server.address, keyed, 1, '--ticks', 300));
        assert.equal(faulty.desyncs, 1);
        assert.ok(faulty.resyncs >= 1);

        // Whichever side wrote them, today's tools read the bundle, the replay and the logs.
        const { path: bundle } = await server.event('bundle');
        const replay = `${data}/${(await server.event('ended')).replay}`;
        await server.stop('SIGTERM');
        const report = await volley('desync', bundle, '--json').result(1);
        assert.deepEqual([report.tick, report.fields[0].name], [200, faulty.corrupted]);
        await volley('replay', 'verify', replay).output();
        for (const other of [replay, replay.replace('.vrp', '.jsonl')]) {
          assert.equal((await volley('desync', log, other, '--json').result(1)).tick, 200);
        }
      });
    }

    test(`leaves a match unfinished, and today's server finishes it, ${how}`, async () => {
      const data = folder();
      const args = ['--data', data, '--pack', shortPack(400), '--port', await lastingPort()];
      const old = await serve('release', keyed, ...args);
      const bots = [bot('release', old.address, keyed, 0), bot('today', old.address, keyed, 1)];
      await Promise.all(bots.map((each) => reached(each, 90)));
      await old.stop();
      const server = await serve('today', keyed, ...args);
      const results = await agree(...bots);
      for (const { outcome, desyncs, reconnects } of results) {
        assert.deepEqual([outcome, desyncs, reconnects > 0], ['victory', 0, true]);
      }
      await server.stop('SIGTERM');
      const replays = readdirSync(data).filter((name) => name.endsWith('.vrp'));
      assert.equal(replays.length, 1);
      await volley('replay', 'verify', `${data}/${replays[0]}`).output();
      const { hash } = await volley('replay', 'state', `${data}/${replays[0]}`).result();
      assert.equal(hash, results[0].hash);
    });
  }

  // The programs are linked to the release's library, and the loader is given today's.
  test("has an example that, built on its headers, runs on today's libraries", async () => {
    await new Process('sh', ['-ec', `
      diff -r "$HEADERS" "$RELEASE/include"
      build() { name=$1; shift; cc -std=c99 -Wall -Wextra -Werror -I "$HEADERS" -o $name "$@"; }
      for name in server tool client; do
        build $name "$EXAMPLE/$name.c" "$EXAMPLE/rules.c" -L "$RELEASE/lib" -lvolley
      done
      build buggy -DPLANT_BUG "$EXAMPLE/tool.c" "$EXAMPLE/rules.c" -L "$RELEASE/lib" -lvolley
      build small "$EXAMPLE/client.c" "$EXAMPLE/rules.c" -L "$LD_LIBRARY_PATH" -lvolley-client
      ldd server | grep -F "$LD_LIBRARY_PATH/libvolley.so.0"
      "$EXAMPLE/test.sh" ./server ./tool ./client ./buggy`], {
      cwd: folder(),
      env: {
        RELEASE,
        HEADERS: resolve('tests/fixtures/headers-0.1.0'),
        EXAMPLE: resolve(RELEASE, '../source/tests/examples/own-game'),
        LD_LIBRARY_PATH: BUILD,
      },
    }).output();
  });
});
