// The zoo's bugs, each with what Volley must say of it, and the ways to ask.
import assert from 'node:assert/strict';

import { BUILD, folder, Process, VOLLEY } from '../support/processes.js';

export const ZOO = `${BUILD}/tests/desync/zoo.so`;
export const OTHER_ZOO = `${BUILD}/tests/desync/zoo-other.so`;

const unsaved = (offset, ...pointers) => ({ verdict: 'rollback', memory: [offset, pointers] });
const shared = (symbol) => ({ verdict: 'global', symbol });
const unsteady = (experiment, input) => ({ verdict: 'neither', experiment, inputs: [input] });
const otherBuild = { verdict: 'server', client: OTHER_ZOO, online: true };

// Offsets are into `struct game`. The story of zoo_match.c never meets a bug that is `offline`, and
// a synctest of one build never meets one that is `online`.
export const BUGS = {
  'unsaved-counter': unsaved(8),
  'set-once': unsaved(12),
  'unsaved-random': unsaved(24),
  'one-shot': unsaved(32),
  'behind-pointer': unsaved(4, 256),
  'away': unsaved(68),
  'not-restored': { verdict: 'rollback', place: /^offset (44|64) / },
  'table-order': unsaved(236),
  'empty-seat': { ...unsaved(16), offline: true },
  'hard-only': { ...unsaved(20), offline: true },
  'player-data': { verdict: 'rollback', place: /^offset (53|73) /, offline: true },
  'tight-range': { verdict: 'rollback', offline: true },
  'static-counter': shared('feed_counter'),
  'static-flag': shared('stampede_pending'),
  'first-match': shared('first_terrain'),
  'singleton': shared('newest_game'),
  'rand': { verdict: 'global', inputs: ['rand'] },
  'padding': unsteady('poison', 'fresh-heap'),
  'uninitialised': unsteady('poison', 'fresh-heap'),
  'uninitialised-local': { ...unsteady('poison', 'fresh-stack'), offline: true },
  'pointer-order': unsteady('addresses', 'heap-addresses'),
  'saved-pointer': unsteady('addresses', 'module-address'),
  'clock': unsteady('clock', 'clock_gettime'),
  'time': { ...unsteady('clock', 'time'), offline: true },
  'entropy': unsteady('repeat', 'getrandom'),
  'listener': { verdict: 'outside', experiment: 'listener' },
  'query': { verdict: 'outside' },
  'draw': { verdict: 'outside', experiment: 'client-rerun', online: true },
  'draw-unsaved': { verdict: null, online: true },
  'libm': otherBuild,
  'fast-math': otherBuild,
  'char-sign': otherBuild,
};

export const withBug = (bug, ...args) => new Process(VOLLEY, args, { env: { ZOO_BUG: bug } });

export function assertTrueOf(bug, report) {
  const { verdict, experiment, memory, symbol, place, inputs } = BUGS[bug];
  const context = `${bug}: ${JSON.stringify(report)}`;
  assert.equal(report.verdict, verdict, context);
  if (experiment) assert.equal(report.experiment, experiment, context);
  if (place) assert.match(report.place, place, context);
  if (bug !== 'libm') assert.deepEqual(report.hidden_inputs, inputs, context);
  if (symbol) {
    const [first] = report.statics;
    assert.ok(first.symbol.endsWith(symbol) && first.confirmed, context);
  }
  if (memory) {
    const { offset, behind_pointers: pointers, confirmed } = report.memory;
    // The first bytes of a field may be equal by chance.
    assert.deepEqual([[offset - (offset % 4), pointers], confirmed], [memory, true], context);
  }
}

const LINKS = [[80, 2], [20, 0], [160, 10], [250, 5], [50, 20]];

/** The bundle of a simulated match, on one of several links; or null if it did not desync. */
export async function playUntilDesync(bug, seed, client = BUGS[bug]?.client ?? ZOO) {
  const bundle = `${folder()}/desync-${seed}`;
  const match = new Process(`${BUILD}/tests/desync/zoo-match`,
    [ZOO, client, seed, ...LINKS[seed % LINKS.length], bundle], { env: { ZOO_BUG: bug } });
  if (await match.status === 0) return bundle;
  assert.equal(match.stdout, 'no desync\n', match.stderr);
  return null;
}

/** Plays seed after seed until this many have desynced, and requires the true verdict on each. */
export async function assertVerdicts(bug, firstSeed, count) {
  for (let seed = firstSeed, desyncs = 0; desyncs < count; seed++) {
    assert.ok(seed < firstSeed + 20 * count, `${bug} seldom desyncs`);
    const bundle = await playUntilDesync(bug, seed);
    if (!bundle) continue;
    assertTrueOf(bug, await withBug(bug, 'desync', bundle, '--game', ZOO, '--json').result(1));
    desyncs++;
  }
}
