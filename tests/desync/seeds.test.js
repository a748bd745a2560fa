// Each of the zoo's bugs has its true verdict over many seeds and links.
import { after, test } from 'node:test';

import { stopAll } from '../support/processes.js';
import { assertTrueOf, assertVerdicts, BUGS, withBug, ZOO } from './zoo.js';

after(stopAll);

const seeds = (first, count) => Array.from({ length: count }, (_, index) => first + index);
const synctest = (bug, seed) =>
  withBug(bug, 'synctest', '--game', ZOO, '--json', '--ticks', 600, '--seed', seed);

for (const [bug, { offline, online }] of Object.entries(BUGS)) {
  test(bug, async () => {
    if (!offline) await assertVerdicts(bug, 10, 10);
    for (const seed of online ? [] : seeds(100, 3)) {
      assertTrueOf(bug, await synctest(bug, seed).result(1));
    }
  });
}

test('the correct game never fails a synctest', async () => {
  for (const seed of seeds(100, 10)) await synctest('none', seed).output();
});
