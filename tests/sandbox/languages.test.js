// The samples in Rust and in Zig, which know only the documented imports and exports.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { after, describe, test } from 'node:test';

import { BUILD, Process, folder, stopAll } from '../support/processes.js';
import { playMatch, serveGame } from './games.js';

after(stopAll);

// Debian's Rust has the library for wasm, which one from rustup may lack. Debian 12's has the
// target under its older name.
const rustTarget = readdirSync('/usr/lib/rustlib').find((name) => /^wasm32-wasi(p1)?$/.test(name));
const env = {
  PATH: `${BUILD}:/usr/bin:${process.env.PATH}`,
  ZIG_GLOBAL_CACHE_DIR: `${BUILD}/zig-cache`,
};

describe('a sample builds as its first lines say, and plays a match', { concurrency: 2 }, () => {
  for (const source of ['examples/rust/rules.rs', 'examples/zig/rules.zig']) {
    test(source, async () => {
      const text = readFileSync(source, 'utf8');
      const cwd = folder({ [basename(source)]: text });
      const commands = [...text.matchAll(/^\/\/! {5}(.*)/gm)].map((match) => match[1]).join('\n');
      await new Process('sh', ['-ec', commands.replace('wasm32-wasip1', rustTarget)], { cwd, env })
        .output();
      const { outcome, tick, scores, stats } =
        await playMatch(await serveGame(resolve(cwd, 'coins.so')), 'm', { seed: '7' });
      assert.deepEqual([outcome, tick], ['victory', 300]);
      assert.ok(scores[0] + scores[1] > 3, `the scores are ${scores}`);
      assert.ok(stats.team.coins >= scores[0] + scores[1]);
    });
  }
});
