// What the tests of other platforms and engines share: a screen, and the game Gems.
import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';

import { BUILD, Process, WERROR, folder, until } from '../support/processes.js';

export const SAMPLE = resolve('clients/bindings/sample');

export const run = (program, args, options) => new Process(program, args, options).output();

/** Builds the rules of Gems for this machine, and returns the module's path. */
export async function buildGems() {
  const module = `${folder()}/libgems.so`;
  await run('cc', ['-std=c11', '-Wall', '-Wextra', WERROR, '-ffp-contract=off', '-shared',
    '-fPIC', '-Iinclude', `${SAMPLE}/gems.c`, '-o', module, `-L${BUILD}`, '-lvolley-core',
    `-Wl,-rpath,${BUILD}`]);
  return module;
}

/** Builds a studio's module and client on a package, with CMake, and returns their folder. */
export async function buildOwnClient(prefix, ...options) {
  const built = folder();
  await run('cmake', ['-S', 'tests/platforms/client', '-B', built, '-G', 'Ninja',
    `-DCMAKE_PREFIX_PATH=${prefix}`, ...options]);
  await run('cmake', ['--build', built]);
  return built;
}

/** An X server of its own, whose pixels can be read. */
export async function openScreen() {
  const [width, height, place] = [800, 720, folder()];
  const server = new Process('Xvfb',
    ['-displayfd', 1, '-screen', 0, `${width}x${height}x24`, '-fbdir', place, '-nolisten', 'tcp']);
  const display = `:${await until(() => server.stdout.trim())}`;

  // The file ends in the pixels, as blue, green, red and one byte more.
  function pixels() {
    const bytes = readFileSync(`${place}/Xvfb_screen0`).subarray(-4 * width * height);
    return Uint32Array.from({ length: width * height }, (_, at) => bytes.readUIntLE(4 * at, 3));
  }

  return {
    display,
    close: () => server.stop('SIGTERM'),

    /** Waits for a picture that passes `test`, and keeps it in the build folder to be looked at. */
    async shows(name, test) {
      const picture = await until(() => [pixels()].find(test), `a picture of ${name}`);
      const body = Buffer.alloc(3 * picture.length);
      picture.forEach((colour, at) => body.writeUIntBE(colour, 3 * at, 3));
      writeFileSync(`${BUILD}/${name}.ppm`,
        Buffer.concat([Buffer.from(`P6 ${width} ${height} 255\n`), body]));
    },
  };
}
