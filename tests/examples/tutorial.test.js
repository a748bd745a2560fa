// Follows the tutorial and the page on native rules as a reader would, on an installed Volley.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { after, test } from 'node:test';

import { BUILD, Process, lastingPort, stopAll } from '../support/processes.js';
import { OFFLINE_NPM } from '../web/studio.js';

// pkg-config cannot name a folder that has a space.
const work = mkdtempSync(`${tmpdir()}/volley-`);
after(() => stopAll().then(() => rmSync(work, { recursive: true })));

const [TUTORIAL, NATIVE] =
  ['own-game', 'native-rules'].map((name) => readFileSync(`docs/${name}.md`, 'utf8'));
const blocks = (page, language) => [...page.matchAll(/^```(\w+)\n([^]*?)^```/gm)]
  .filter((match) => match[1] === language).map((match) => match[2]);

const INSTALL = `
  meson install -C "${BUILD}" --no-rebuild --quiet --destdir "$PWD/staged"
  bin=$(dirname "$(find "$PWD/staged" -path '*/bin/volleyd')")
  export PKG_CONFIG_PATH=$(dirname "$(find "$PWD/staged" -name volley.pc)")
  export LD_LIBRARY_PATH=$(dirname "$PKG_CONFIG_PATH") PATH=$bin:$PATH
  PREFIX=$(dirname "$bin")
  sed -i "s|^prefix=.*|prefix=$PREFIX|" "$PKG_CONFIG_PATH"/*.pc
  trap 'kill -9 $(jobs -p) 2>/dev/null || true' EXIT
`;

const follow = (script, env) => new Process('timeout', [800, 'bash', '-ec', INSTALL + script],
  { cwd: mkdtempSync(`${work}/reader-`), env });

test("each page's C is that of the game which it starts from", () => {
  for (const [page, name, count] of [[TUTORIAL, 'arena', 4], [NATIVE, 'arena-native', 1]]) {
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

test("the tutorial's commands do what it says", async () => {
  const reader = follow(blocks(TUTORIAL, 'sh').join('\n')
    .replaceAll('7777', await lastingPort()).replaceAll('7780', await lastingPort()));
  const said = await reader.output();
  assert.match(said + reader.stderr, /trapped on a division by zero/);
  assert.match(said, /All three agree/);
  assert.match(said, /synctest found it/);
  assert.match(said, /^5 s: health \d, .* partner ''\nscore \d+, hash [0-9a-f]{16}$/m);
  assert.match(said, /partner 'Bo'/);
  assert.match(said, /"outcome":"victory","players":\["Ana","Bo"\]/);
  assert.match(said, /"player_data":\[\{"hero":"knight"\},\{\}\]/);
  assert.match(said, /"stats":\{"team":\{"bugs":9\},"seats":\[\{"health":9\},\{"health":5\}\]\}/);
  assert.match(said, /all 180 ticks agree/);
});
