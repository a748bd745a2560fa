// A server takes no more matches than it can run on time, and knows when it runs late.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';

import { stopAll, until, volley } from '../support/processes.js';
import { count, gameModule, pair, serveTally } from './support.js';

after(stopAll);

const lateTicks = async (server, seconds) => await server.metric('tick_lateness_seconds_count')
  - await server.metric(`tick_lateness_seconds_bucket{le="${seconds}"}`);

describe('a server', { concurrency: true }, () => {
  // A tick of 1 ms is 6% of a core, so 13 such matches are all that 80% has room for.
  const HEAVY = { TALLY_COST_US: 1000 };

  test('refuses most of 200 heavy matches that a backend asks for at once', async () => {
    const server = await serveTally(['--max-matches', 600, '--busy-percent', 80], HEAVY);
    const statuses = [];
    while (statuses.length < 200) {
      statuses.push(...await Promise.all(Array.from({ length: 50 }, async (_, i) =>
        (await server.admin('matches', 'POST', { name: `m${statuses.length + i}` })).status)));
    }
    const taken = statuses.filter((status) => status === 201).length;
    assert.ok(taken >= 3 && taken <= 13, `it took ${taken}`);
    assert.equal(statuses.filter((status) => status === 503).length, 200 - taken);
    assert.equal((await fetch(`${server.url}readyz`)).status, 503);
    for (const { name } of await server.ask('matches')) {
      await server.ask(`matches/${name}`, 'DELETE');
    }
    await until(async () => (await fetch(`${server.url}readyz`)).ok);
  });

  test('refuses most of 200 heavy matches that players bring in a second', async () => {
    const server = await serveTally(['--max-matches', 600, '--busy-percent', 25], HEAVY);
    const load = volley('load', '--game', gameModule(), '--connect', server.address,
      '--matches', 200, '--seconds', 600, '--json');
    await until(async () => {
      const live = (await server.ask('matches')).filter(({ phase }) => phase !== 'over');
      assert.ok(live.length <= 4, `it runs ${live.length}`);
      return count(server, 'started') > 0
        && await server.metric('refusals_total{reason="busy"}') >= 300;
    });
    await load.stop('SIGTERM');
  });

  test('takes light matches up to --max-matches', async () => {
    const server = await serveTally(['--busy-percent', 80]);
    for (let i = 0; i < 300; i++) {
      await until(async () => (await server.admin('matches', 'POST', { name: `m${i}` })).ok);
    }
    assert.equal((await server.admin('matches', 'POST', { name: 'more' })).status, 503);
  });

  test('measures lateness against the match\'s own schedule', async () => {
    const server = await serveTally(['--min-players', 1]);
    await server.create('m', { settings: { sleep_us: 25_000 } });
    const [bot] = pair(server, 'm');
    await server.passes('m', 40);
    assert.ok(await lateTicks(server, 0.1) >= 20);
    await bot.stop();
  });

  // Each tick is 50 ms later than the last, so no speed of the machine makes it less late. The
  // game sleeps, since a crowded machine could stretch as much work until it counted as a hang.
  test('that is seconds late is reported so by volley load', async () => {
    const server = await serveTally(['--seed', 1], { TALLY_SLEEP_US: 67_000 });
    const load = volley('load', '--game', gameModule(), '--connect', server.address,
      '--matches', 1, '--seconds', 600, '--json');
    await server.passes((await server.event('started')).match, 130);
    await load.stop('SIGTERM');
    const figures = await load.result();
    const [median, high, worst] = ['median', '99', 'worst'].map((name) =>
      figures[`lateness_${name}_ms`]);
    assert.ok(median > 2000 && median <= high && high <= worst, JSON.stringify(figures));
  });
});
