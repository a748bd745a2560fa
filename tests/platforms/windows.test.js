// The package for Windows, as it is unpacked, under Wine.
import assert from 'node:assert/strict';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { after, describe, test } from 'node:test';

import { HEADERS, LIBRARIES, declaredFor } from '../install/exports.js';
import { mintToken } from '../support/mint-token.js';
import { GAMES, link } from '../desync/games.js';
import {
  BUILD, Process, WERROR, agree, folder, serveSeeded, stopAll, until, volley,
} from '../support/processes.js';
import { startWine } from '../support/wine.js';
import { buildGems, buildOwnClient, openScreen, run } from './support.js';

const zip = (await run('host/package/windows', [BUILD])).trim();
const unpacked = folder();
await run('unzip', ['-q', zip, '-d', unpacked]);
const PACKAGE = `${unpacked}/${basename(zip, '.zip')}`;

/** A path as a user of Windows would type it. */
const dos = (path) => `Z:${resolve(path).replaceAll('/', '\\')}`;

const screen = await openScreen();
const { env, run: wine, close: closeWine } = await startWine(`${BUILD}/windows/wine`,
  { DISPLAY: screen.display, SDL_AUDIODRIVER: 'dummy', WINEPATH: dos(`${PACKAGE}/bin`) });
const exe = (...args) => wine(`${PACKAGE}/bin/volley.exe`, args);

after(async () => {
  await closeWine();
  await screen.close();
  await stopAll();
});

describe('on Windows', { concurrency: 2 }, () => {
  test('the DLLs export what the headers declare, and need only the system', async () => {
    for (const name of LIBRARIES.filter((each) => each !== 'volley')) {
      const listed = await run('llvm-readobj', ['--coff-exports', `${PACKAGE}/bin/${name}.dll`]);
      assert.deepEqual([...listed.matchAll(/Name: (\w+)/g)].map((match) => match[1]).sort(),
        declaredFor(name));
    }
    for (const name of readdirSync(`${PACKAGE}/bin`)) {
      assert.doesNotMatch(await run('llvm-readobj', ['--coff-imports', `${PACKAGE}/bin/${name}`]),
        /Name: (lib|zlib|SDL)/);
    }
  });

  test("each header compiles alone in clang's imitation of MSVC", async () => {
    for (const [header, language] of HEADERS.flatMap((name) => [[name, 'c'], [name, 'c++']])) {
      await run('clang', ['--target=x86_64-pc-windows-msvc', '-ffreestanding', '-fsyntax-only',
        '-Wall', '-pedantic', WERROR, '-D__attribute__=no_attributes_in_msvc',
        `-I${PACKAGE}/include`, '-x', language, '-'],
      { input: `#include <${header}>\n` });
    }
  });

  test("the platform's own files pass clang-tidy", () => run('sh', ['-ec', `clang-tidy --quiet \
    -p "$0" --extra-arg=--target=x86_64-w64-mingw32 --extra-arg=-Wno-unused-command-line-argument \
    --extra-arg=-Wno-ignored-optimization-argument host/windows/*.c`, `${BUILD}/windows/build`]));

  test('the simulation gives the pinned hashes', async () => {
    await run('ninja', ['-C', `${BUILD}/windows/build`, 'tests/platforms/cross/runner.exe']);
    const [stored, written] = ['tests/fixtures/snapshot-1.bin', `${folder()}/snapshot`];
    const said = await run('sh', ['-ec', `wine "$0" save <tests/targets/everything.bs >"$1"
      wine "$0" resume <${stored}; wine "$0" replay <tests/fixtures/aurora-1.vrp`,
    `${BUILD}/windows/build/tests/platforms/cross/runner.exe`, written], { env });
    assert.equal(said, readFileSync('tests/targets/pinned.txt', 'utf8'));
    assert.ok(readFileSync(written).equals(readFileSync(stored)));
  });

  test('a bot with a token resyncs beside one on Linux, and each reads the other', async () => {
    const [key, data, logs] = ['5e'.repeat(32), folder(), folder()];
    const server = await serveSeeded('--key-file', `${folder({ key })}/key`, '--data', data);
    const { port } = await volley('relay', '--port', 0, '--connect', server.address)
      .event('listening');
    const joining = (seat) => ['bot', '--connect', `localhost:${port}`, '--match', 'mêlée',
      '--json', '--ticks', 400,
      '--token', mintToken(key, { match: 'mêlée', seat, player: 'p', expires: 4e9 })];
    const [faulty] = await agree(
      exe(...joining(0), '--corrupt-at', 200, '--hash-log', dos(`${logs}/windows`),
        '--ticket-file', dos(`${logs}/ticket`)),
      volley(...joining(1), '--hash-log', `${logs}/linux`));
    assert.ok(faulty.desyncs === 1 && faulty.resyncs >= 1 && faulty.rollbacks > 0);
    assert.match(readFileSync(`${logs}/ticket`, 'utf8'), /^[0-9a-f]{32}$/);
    const { path: bundle } = await server.event('bundle');
    const replay = `${data}/${(await server.event('ended')).replay}`;
    await server.stop('SIGTERM');

    for (const [tool, path] of [[exe, dos], [volley, String]]) {
      await tool('replay', 'verify', path(replay)).output();
      assert.equal((await tool('replay', 'state', path(replay), '--tick', 400).result()).hash,
        faulty.hash);
      const between = tool('desync', path(`${logs}/windows`), path(`${logs}/linux`), '--json');
      assert.equal((await between.result(1)).tick, 200);
      const report = await tool('desync', path(bundle), '--json').result(1);
      assert.deepEqual([report.tick, report.fields[0].name], [200, faulty.corrupted]);
    }
    assert.match(await exe('desync', dos(data)).output(1), /bullets\./);
  });

  test('the tools for scripts give the bytes that they give on Linux', async () => {
    const pack = `${folder()}/nouveau jeu/été`;
    await exe('new', dos(pack)).output();
    writeFileSync(`${pack}/.main.bs.swp`, '(');
    await exe('check', dos(pack)).output();
    cpSync('sim/packs/aurora', pack, { recursive: true });
    await exe('synctest', '--pack', `${dos(pack)}\\`, '--ticks', 120).output();
    for (const [file, ...args] of [['tests/bulletml/corners.xml', 'import-bulletml'],
      [`${pack}/main.bs`, 'run', '--entry', 'first-light', '--ticks', 300]]) {
      assert.equal(await exe(...args, dos(file)).output(), await volley(...args, file).output());
    }
    writeFileSync(`${pack}/untidy.bs`, '(defn   main []\r\n(wait 1))');
    await exe('fmt', dos(`${pack}/untidy.bs`)).output();
    assert.match(readFileSync(`${pack}/untidy.bs`, 'utf8'), /^\(defn main \[\]/);
    assert.match(await wine(`${PACKAGE}/bin/volley.exe`, ['repl'], { input: '(+ 40 2)\r\n' })
      .output(), /42/);
    await exe('demo').fails(1, /runs only on Linux/);
  });

  test('a console shows accents', async () => {
    const shown = await new Process('script',
      ['-qec', 'wine "$PROGRAM" replay info été', '/dev/null'],
      { env: { ...env, PROGRAM: `${PACKAGE}/bin/volley.exe` } }).output(1);
    assert.match(shown, /été/);
  });

  test("a studio's DLL and client, built with CMake, play on Linux's server", async () => {
    const built = await buildOwnClient(PACKAGE, '-DCMAKE_SYSTEM_NAME=Windows',
      '-DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc');
    const server = await serveSeeded('--game', await buildGems());

    // Before each of the server's datagrams come an empty one and a large one.
    const [front, back] = [1, 2].map(() => createSocket('udp4').unref());
    let clientPort;
    front.on('message', (bytes, { port }) => {
      clientPort = port;
      back.send(bytes, server.port, '127.0.0.1');
    });
    back.on('message', (bytes) => {
      for (const each of [Buffer.alloc(0), Buffer.alloc(5000), bytes]) {
        front.send(each, clientPort, '127.0.0.1');
      }
    });
    await once(front.bind(0, '127.0.0.1'), 'listening');

    const address = `127.0.0.1:${front.address().port}`;
    const client = wine(`${built}/client.exe`, [address], { cwd: built });
    const bot = await exe('bot', '--game', dos(`${built}/gems.dll`), '--connect', server.address,
      '--match', 'own', '--ticks', 120, '--json').result();
    const [hash, strays] = (await client.output()).split(' ');
    assert.equal(hash, bot.hash);
    assert.ok(strays > 50, strays);
    assert.ok(existsSync(`${built}/hé log.jsonl`));
    await exe('synctest', '--game', dos(`${built}/gems.dll`)).output();
    await exe('bot', '--game', dos('README.md'), '--match', 'm').fails(2, /not a DLL/);
  });

  test("a DLL that would get another game's library is refused", async () => {
    const [first, second] = [1, 2].map((amount) => {
      const place = folder({ 'engine.c': `int next_value(int old) { return old + ${amount}; }` });
      const build = (name, ...args) => link(`${place}/${name}`, 'x86_64-w64-mingw32-gcc', ...args);
      const engine = build('engine.dll', `${place}/engine.c`);
      return dos(build('game.dll', `${GAMES}/counter.c`, engine, `${PACKAGE}/bin/volley-core.dll`));
    });
    await exe('synctest', '--game', first, '--against', first, '--ticks', 5).output();
    await exe('synctest', '--game', first, '--against', second)
      .fails(2, /in place of the engine\.dll beside it/);
  });

  test('volley-play shows a match', async () => {
    const [server, log] = [await serveSeeded(), `${folder()}/log`];
    const bots = [server.bot('m'), server.bot('m', '--seed', 2)];
    const player = wine(`${PACKAGE}/bin/volley-play.exe`,
      ['--connect', server.address, '--match', 'm', '--spectate', '--hash-log', dos(log)]);
    await until(() => existsSync(log) && readFileSync(log, 'utf8').split('\n').length > 300);
    await screen.shows('windows-play', (pixels) => new Set(pixels).size > 200);
    await Promise.all([player, ...bots].map((each) => each.stop()));
  });
});
