// Volley as others get it: installed, or from a source archive as a subproject.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { after, test } from 'node:test';

import { BUILD, Process, WERROR, stopAll } from '../support/processes.js';
import { HEADERS } from './exports.js';

// pkg-config cannot name a folder that has a space.
const work = mkdtempSync(`${tmpdir()}/volley-`);
after(() => stopAll().then(() => rmSync(work, { recursive: true })));

const sh = (script, env) => new Process('sh', ['-ec', script], { env, cwd: work }).output();
const QUICK = '-Dweb=disabled -Ddesktop=disabled -Dtests=false -Doptimization=0';

await sh(`meson install -C "${BUILD}" --no-rebuild --quiet --destdir "$PWD/staged"`);
const [prefix, lib] = await Promise.all(['bin/volleyd', 'pkgconfig/volley.pc'].map(async (tail) =>
  (await sh(`find "$PWD/staged" -path '*/${tail}'`)).trim().slice(0, -tail.length - 1)));
await sh(`sed -i 's|^prefix=.*|prefix=${prefix}|' ${lib}/pkgconfig/*.pc`);
const env = { PKG_CONFIG_PATH: `${lib}/pkgconfig`, LD_LIBRARY_PATH: lib };

test('the installed demo plays from another folder', async () => {
  assert.match(await sh(`${prefix}/bin/volley demo --ticks 300`, { VOLLEY_SEED: '1' }),
    /All three agree/);
});

test('each header compiles alone, as C99 and as C++', async () => {
  for (const header of HEADERS) {
    await sh(`for compiler in 'cc -x c -std=c99' 'c++ -x c++'; do
      echo '#include <${header}>' | $compiler -Wall -Wextra -pedantic ${WERROR} -fsyntax-only \
        $(pkg-config --cflags volley) -; done`, env);
  }
});

test('pkg-config gives a game the flag that keeps it deterministic', async () => {
  for (const name of ['volley-core', 'volley-client', 'volley']) {
    assert.match(await sh(`pkg-config --cflags ${name}`, env), /-ffp-contract=off/);
  }
});

test('a client links the static volley-client, and nothing of the server', async () => {
  const said = await sh(`cc -o static "$SOURCE/tests/platforms/client/client.c" \
      "$SOURCE/clients/bindings/sample/gems.c" \
      $(pkg-config --static --cflags --libs volley-client |
        sed 's/-lvolley-client/-l:libvolley-client.a/')
    ldd static; ./static 2>&1 || true`, { ...env, SOURCE: process.cwd() });
  assert.match(said, /libenet[^]*Usage:/);
  assert.doesNotMatch(said, /libvolley|libuv|libcurl|libssl|libexpat|libhiredis/);
});

test("the manual's C program links statically, and runs", async () => {
  const [, program] = readFileSync('docs/embedding.md', 'utf8').match(/```c\n([^]*?)```/);
  const said = await sh(`printf '%s' "$PROGRAM" | cc -x c - -Wall ${WERROR} -o host -static \
    $(pkg-config --static --cflags --libs bs) && ./host`,
  { ...env, PROGRAM: program });
  assert.match(said, /^\d+ bullets, hash [0-9a-f]{16}\n$/);
});

test('a game of its own builds on the installed libraries, and passes its test', async () => {
  cpSync('examples/own-game', `${work}/own`, { recursive: true });
  await sh(`meson setup -Dc_args=${WERROR} own/build own
    meson test --print-errorlogs -C own/build`, env);
});

test('a source archive serves as a subproject', async () => {
  cpSync('examples/own-game', `${work}/super`, { recursive: true });
  mkdirSync(`${work}/super/subprojects/volley`, { recursive: true });
  await sh(`"$SOURCE/.ci/sources" | tar -C "$SOURCE" --null -T - -c |
      tar -C super/subprojects/volley -x
    meson setup --force-fallback-for volley,volley-core,volley-client super/b super \
      ${QUICK.replaceAll(/-D(?!opt)/g, '-Dvolley:')}
    meson test --print-errorlogs -C super/b`, { SOURCE: process.cwd() });
});
