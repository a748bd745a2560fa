// `volley lsp` in real Neovim, set up by the file that is shipped for it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { after, test } from 'node:test';

import { BUILD, Process, folder, stopAll } from '../support/processes.js';

after(stopAll);

test('an author fixes, looks up, completes and formats a script in Neovim', async () => {
  const pack = folder({
    'game.json':
      '{"kinds": {"pellet": {}, "petal": {}, "dart": {}}, "playlist": [{"run": "main"}]}',
    'common.bs': '(def 🚀 1) (defn burst [n :spin 0] "Fires a burst." (ring n :turn spin))\n',
    'main.bs': '(import "common.bs")\r\n(defn main []\r\n' +
      '"🚀é🚀"   (rign 3 :min-speed 1 :kind \'pellet)\r\n      (burst 3))\r\n',
  });
  const home = folder();
  const files = ['clients/editors/neovim/volley.lua', 'tests/authoring/neovim.lua'];
  const seen = await new Process('nvim', [
    '--headless', '--clean', '-n', ...files.flatMap((file) => ['-S', resolve(file)]),
  ], {
    cwd: pack,
    env: { PATH: BUILD + delimiter + process.env.PATH, XDG_CACHE_HOME: home, XDG_DATA_HOME: home },
  }).result();

  assert.equal(seen.problem, undefined);
  assert.equal(seen.marked, 'rign');
  assert.match(seen.message, /did you mean `ring`/);
  assert.match(seen.hover, /\(ring n :dir[^]*Fires n shots/);
  assert.match(seen.signature, /\(burst n :spin 0\)[^]*Fires a burst/);
  assert.deepEqual(seen.keywords, [':max-speed', ':min-speed']);
  assert.deepEqual(seen.kinds, ["'pellet", "'petal"]);
  assert.match(seen.definition, /^burst \[n/);
  assert.equal(seen.servers, 1);
  assert.deepEqual(seen.symbols, ['[Constant] 🚀', '[Function] burst']);
  assert.equal(readFileSync(`${pack}/main.bs`, 'utf8'),
    '(import "common.bs")\r\n(defn main []\r\n' +
    '  "🚀é🚀" (ring 3 :min-speed 1 :kind \'pellet)\r\n  (burst 3))\r\n');
});
