// Each bug that desyncs the zoo as a native module is harmless in a sandbox.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';

import { BUGS } from '../desync/zoo.js';
import { BUILD, Process, folder, stopAll, volley } from '../support/processes.js';
import { buildGame, serveGame } from './games.js';

after(stopAll);

const zoo = await buildGame('zoo');

// The story has rollbacks, drawing, an outage, a restart, and other matches in each process.
const playStory = (bug, seed) => new Process(`${BUILD}/tests/desync/zoo-match`,
  [zoo, zoo, seed, 160, 5, `${folder()}/bundle`], { env: { ZOO_BUG: bug } });

const synctest = (bug) =>
  volley('synctest', '--game', zoo, '--pack', folder({ bug }), '--ticks', 800);

describe('no desync', { concurrency: 2 }, () => {
  [...Object.keys(BUGS), 'first-match-late'].forEach((bug, seed) => test(bug, async () => {
    const story = playStory(bug, seed);
    assert.equal(await story.output(1), 'no desync\n');
    assert.ok(Number(/confirmed (\d+)/.exec(story.stderr)[1]) > 1000, story.stderr);
    await synctest(bug).output();
  }));
});

test('a bug that is chosen in those two ways does take effect', async () => {
  const story = playStory('crash', 1);
  await story.status;
  assert.match(story.stderr, /confirmed 50\b/);
  const tested = synctest('crash');
  assert.match(await tested.output(1) + tested.stderr, /trapped/);
});

test('the bugs that need another build are kept out, as that build is', async () => {
  const other = `${folder()}/other`;
  await volley('build', '-o', other, 'tests/sandbox/games/zoo.c', '-I.', '-D_GNU_SOURCE',
    '-DZOO_OTHER_BUILD', '-funsigned-char').output();
  const server = await serveGame(zoo, '--pack', folder({ bug: 'char-sign' }));
  await volley('bot', '--game', `${other}.so`, '--connect', server.address, '--match', 'm')
    .fails(1, /version|build/);
});
