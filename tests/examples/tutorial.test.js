// Follows the tutorial as its reader would, on an installed Volley.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { after, test } from 'node:test';

import { BUILD, Process, lastingPort, stopAll } from '../support/processes.js';

// pkg-config cannot name a folder that has a space.
const work = mkdtempSync(`${tmpdir()}/volley-`);
after(() => stopAll().then(() => rmSync(work, { recursive: true })));

const PAGE = readFileSync('docs/own-game.md', 'utf8');
const blocks = (language) => [...PAGE.matchAll(/^```(\w+)\n([^]*?)^```/gm)]
  .filter((match) => match[1] === language).map((match) => match[2]);

const INSTALL = `
  meson install -C "${BUILD}" --no-rebuild --quiet --destdir "$PWD/staged"
  bin=$(dirname "$(find "$PWD/staged" -path '*/bin/volleyd')")
  export PKG_CONFIG_PATH=$(dirname "$(find "$PWD/staged" -name volley.pc)")
  export LD_LIBRARY_PATH=$(dirname "$PKG_CONFIG_PATH") PATH=$bin:$PATH
  sed -i "s|^prefix=.*|prefix=$(dirname "$bin")|" "$PKG_CONFIG_PATH"/*.pc
  trap 'kill -9 $(jobs -p) 2>/dev/null || true' EXIT
`;

test("the tutorial's C is that of the game which it starts from", () => {
  const game = readFileSync('examples/arena/rules.c') + readFileSync('examples/arena/client.c');
  assert.equal(blocks('c').length, 3);
  for (const excerpt of blocks('c')) assert.ok(game.includes(excerpt), excerpt);
});

test("the tutorial's commands do what it says", async () => {
  const script = blocks('sh').join('\n')
    .replaceAll('7777', await lastingPort()).replaceAll('7780', await lastingPort());
  const reader = new Process('timeout', [300, 'bash', '-ec', INSTALL + script], { cwd: work });
  const said = await reader.output();
  assert.match(said, /All three agree/);
  assert.match(said, /synctest found it/);
  assert.match(said, /^5 s: health \d, .* partner ''\nscore \d+, hash [0-9a-f]{16}$/m);
  assert.match(said, /partner 'Bo'/);
  assert.match(said, /"outcome":"victory","players":\["Ana","Bo"\]/);
  assert.match(said, /"player_data":\[\{"hero":"knight"\},\{\}\]/);
  assert.match(said, /"stats":\{"team":\{"bugs":9\},"seats":\[\{"health":9\},\{"health":5\}\]\}/);
  assert.match(said, /all 180 ticks agree/);
});
