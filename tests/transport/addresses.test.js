// A client that is given several addresses gets in through whichever answers.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';

import { startFleet } from '../fleet/support.js';
import { gameModule } from '../server/support.js';
import { agree, serveSeeded, silentAddress, stopAll, until, volley } from '../support/processes.js';

after(stopAll);

const botAt = (addresses, ...args) =>
  volley('bot', '--connect', addresses.join(','), '--match', 'm', '--json', ...args);
const silent = (count) => Promise.all(Array.from({ length: count }, silentAddress));

async function serveFull() {
  const server = await serveSeeded('--max-matches', 1);
  server.bot('other');
  await server.event('joined');
  return server;
}

describe('with several addresses', { concurrency: true }, () => {
  test('a bot gets in though all but the last are dead, and however they are spaced', async () => {
    const [server, dead] = [await serveSeeded(), await silent(15)];
    await agree(botAt([...dead, server.address], '--ticks', 30),
      botAt([` ${dead[0]}`, ` ${server.address}\r\n`], '--ticks', 30));
  });

  for (const signal of ['SIGTERM', 'SIGKILL']) {
    test(`players reach a match that was set up on a server that then got ${signal}`, async () => {
      const { servers: [owner, other] } = await startFleet(2);
      const { instance } = await owner.create('m', { settings: { ticks: 30 } });
      await owner.stop(signal);
      const results = await agree(...[1, 2].map(() =>
        botAt([owner.address, other.address], '--game', gameModule())));
      assert.deepEqual([results[0].instance, results[0].outcome], [instance, 'victory']);
    });
  }

  test('a bot goes on from a server with no room, and fails only if none has any', async () => {
    const [first, second, roomy] =
      await Promise.all([serveFull(), serveFull(), serveSeeded('--min-players', 1)]);
    await botAt([first.address, second.address, roomy.address], '--ticks', 30).output();
    await botAt([first.address, second.address]).fails(1, /no room/);
  });

  test('volley load plays on the one that answers', async () => {
    const server = await serveSeeded();
    const load = volley('load', '--connect', [...await silent(2), server.address].join(','),
      '--matches', 3, '--seconds', 600, '--match-ticks', 600, '--json');
    await until(async () => await server.metric('ticks_total') > 300 &&
      await server.metric('players') === 6);
    await load.stop('SIGTERM');
    assert.equal((await load.result()).desyncs, 0);
  });

  test('a wrong list is refused, with the reason', async () => {
    for (const [addresses, reason] of [
      [['127.0.0.1:1', '127.0.0.1'], /'127\.0\.0\.1' is not HOST:PORT/],
      [['', ' '], /is not HOST:PORT/],
      [[`${'a'.repeat(300)}:1`], /is not HOST:PORT/],
      [Array(17).fill('127.0.0.1:1'), /at most 16 addresses/],
    ]) {
      await botAt(addresses).fails(2, reason);
      await volley('load', '--connect', addresses.join(',')).fails(2, reason);
    }
  });
});
