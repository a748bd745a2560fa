// Follows the pages on games in C, sandboxed and native.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';

import { lastingPort } from '../support/processes.js';
import { OFFLINE_NPM } from '../web/studio.js';
import { blocks, cleanUp, follow, readPage } from './reader.js';

after(cleanUp);

const [SANDBOXED, NATIVE] = ['c-game', 'native-rules'].map(readPage);

test("each page's C is that of the game which it starts from", () => {
  for (const [page, name, count] of [[SANDBOXED, 'arena', 4], [NATIVE, 'arena-native', 1]]) {
    const game = ['rules', 'client'].map((file) => readFileSync(`examples/${name}/${file}.c`))
      .join();
    assert.equal(blocks(page, 'c').length, count);
    for (const excerpt of blocks(page, 'c')) assert.ok(game.includes(excerpt), excerpt);
  }
});

test('the commands for native rules do what that page says', async () => {
  const script = `${blocks(NATIVE, 'sh').join('\n')} node --input-type=module -e "$MAIN"`;
  const said = await follow(script, { MAIN: blocks(NATIVE, 'js')[0], ...OFFLINE_NPM }).output();
  assert.match(said, /^score \d+, hash [0-9a-f]{16}$/m);
  assert.match(said, /synctest found it/);
  assert.match(said, /the hero has health 5/);
});

test('the commands for a sandboxed game do what that page says', async () => {
  const ports = { 7777: await lastingPort(), 7780: await lastingPort() };
  const reader = follow(blocks(SANDBOXED, 'sh').join('\n')
    .replace(/7777|7780/g, (usual) => ports[usual]).replace(/^volleyd /m, '$&--seed 1 '));
  const said = await reader.output();
  assert.match(said + reader.stderr, /trapped on a division by zero/);
  assert.match(said, /All three agree/);
  assert.match(said, /synctest found it/);
  assert.match(said, /^5 s: health \d, .* partner ''\nscore \d+, hash [0-9a-f]{16}$/m);
  assert.match(said, /partner 'Bo'/);
  assert.match(said, /"outcome":"victory","players":\["Ana","Bo"\]/);
  assert.match(said, /"player_data":\[\{"hero":"knight"\},\{\}\]/);
  assert.match(said, /"stats":\{"team":\{"bugs":9\},"seats":\[\{"health":9\},\{"health":5\}\]\}/);
  assert.match(said, /all \d+ ticks agree/);
});
