// The client libraries compile and link for arm64 macOS. Nothing here can run them.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { after, test } from 'node:test';

import { LIBRARIES, declaredFor } from '../install/exports.js';
import { BUILD, WERROR, stopAll } from '../support/processes.js';
import { run } from './support.js';

after(stopAll);

test('the client libraries link for arm64 macOS, and export what the headers declare', async () => {
  const work = `${BUILD}/macos`;
  const meson = [`${BUILD}/tools/bin/meson`].find(existsSync) ?? 'meson';
  await run('bash', ['-ec', `. host/package/common.sh; work=$build/macos
    build_libraries darwin 'zig cc -target aarch64-macos' 'zig ar' libenet libsodium libcjson zlib
    [[ -f $work/build/build.ninja ]] || quietly "$2" setup "$work/build" -Dtests=false \
      -Doptimization=0 -Dc_args='${WERROR} -fno-sanitize=undefined' \
      --cross-file tests/platforms/macos.ini \
      -Dpkg_config_path="$work/libraries/lib/pkgconfig"
    ninja -C "$work/build" libbs.0.2.dylib libvolley-core.0.2.dylib libvolley-client.0.2.dylib`,
  'bash', BUILD, meson]);

  for (const name of LIBRARIES.filter((each) => each !== 'volley')) {
    const library = `${work}/build/lib${name}.0.2.dylib`;
    assert.match(await run('llvm-readobj', ['--file-headers', library]), /Mach-O arm64/);
    const listed = await run('llvm-nm', ['-g', '--defined-only', library]);
    assert.deepEqual([...listed.matchAll(/ _([a-z]\w+)$/gm)].map((match) => match[1]).sort(),
      declaredFor(name));
  }
});
