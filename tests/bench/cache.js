// How much of a server's tick and of a client's frame is spent waiting for memory.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

import { folder } from '../support/processes.js';
import { benchProgram, scriptPack } from './programs.js';
import { count, table, times, us } from './table.js';
import { bestOfTurns } from './turns.js';

// The size, ways and line of each simulated cache. They are fixed, so that counts carry over.
const CACHES = ['--I1=32768,8,64', '--D1=32768,8,64', '--LL=524288,8,64'];

// Valgrind would count each byte of a `rep movsb` as an instruction.
const NO_STRING_MOVES = { GLIBC_TUNABLES: 'glibc.cpu.x86_rep_movsb_threshold=0x10000000' };

/**
 * Instructions and misses of the second cache, for one piece of a command's work.
 * @param {string[]} command
 */
function countEvents(command) {
  const path = `${folder()}/counts`;
  const pieces = parseInt(execFileSync('valgrind', ['--quiet', '--tool=callgrind',
    '--cache-sim=yes', ...CACHES, '--toggle-collect=do_piece', `--callgrind-out-file=${path}`,
    ...command], { encoding: 'utf8', stdio: 'pipe', env: { ...process.env, ...NO_STRING_MOVES } }));
  const profile = readFileSync(path, 'utf8');
  const [events, totals] = ['events', 'totals'].map((key) =>
    new RegExp(`^${key}: (.*)`, 'm').exec(profile)?.[1].trim().split(' ') ?? []);
  /** @param {string} event */
  const each = (event) => Number(totals[events.indexOf(event)] ?? 0) / pieces;
  return { instructions: each('Ir'), misses: each('ILmr') + each('DLmr') + each('DLmw') };
}

export function benchCache() {
  const field = scriptPack('field');
  const works = [
    ['a step, save and hash of one of 200 matches', 'ticks', 'aurora'],
    ['a frame of `field.bs`, without its socket', 'frames', field],
    ["two copies and a hash of that frame's state, and nothing else", 'copies', field],
  ];
  const commands = Object.fromEntries(works.flatMap(([, work, pack]) => ['warm', 'cold']
    .map((cache) => [`${work} ${cache}`, [benchProgram('cache'), work, cache, pack]])));
  const best = bestOfTurns({ ...commands, ffi: ['luajit', 'tests/bench/peer_ffi.lua', 'field'] });

  return {
    cache: table(['work', 'cache', 'instructions', 'misses', 'time', 'ticks of LuaJIT with FFI'],
      works.flatMap(([what, work]) => ['warm', 'cold'].map((cache, index) => {
        const name = `${work} ${cache}`;
        const { instructions, misses } = countEvents(commands[name]);
        return [index === 0 ? what : 'the same', cache, count(instructions), count(misses),
          us(best[name][1]), times(best[name][1], best.ffi[1])];
      }))),
  };
}
