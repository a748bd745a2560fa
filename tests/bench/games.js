// The whole shooter on the boss of each pack, beside the last release.
import { readFileSync, readdirSync } from 'node:fs';

import { folder } from '../support/processes.js';
import { count, table, times } from './table.js';
import { bestOfTurns } from './turns.js';
import { VERSIONS } from './versions.js';

// A pack, and the function of an entry of its playlist. Of several such entries, the last counts.
const BOSSES = [['aurora', 'borealis'], ['aurora', 'warden'], ['embers', 'boss-wave'],
  ['destroids', 'belt'], ['starter', 'queen']];

/**
 * The folder and files of a pack that has only this entry, and ships that cannot be hit.
 * @param {string} pack @param {string} run
 */
function bossAlone(pack, run) {
  const path = `sim/packs/${pack}`;
  const files = Object.fromEntries(
    readdirSync(path).map((name) => [name, readFileSync(`${path}/${name}`, 'utf8')]));
  const game = JSON.parse(files['game.json']);
  game.playlist = game.playlist.filter((/** @type {any} */ entry) => entry.run === run).slice(-1);
  game.loop = false;
  game.ship = { ...game.ship, safe_ticks: 36_000 };
  return [folder({ ...files, 'game.json': JSON.stringify(game) }), ...Object.keys(files)];
}

export function benchGames() {
  const best = bestOfTurns(Object.fromEntries(BOSSES.flatMap(([pack, run]) => {
    const files = bossAlone(pack, run);
    return Object.entries(VERSIONS).map(([name, version]) =>
      [`${run} ${name}`, [version.bench('game'), ...files]]);
  })));
  return {
    bosses: table(['a step and a save of', 'mean bullets', 'Volley', 'last release', 'ratio'],
      BOSSES.map(([pack, run]) => {
        const [[bullets, today], [, release]] = [best[`${run} today`], best[`${run} release`]];
        return [`\`${run}\` of ${pack}`, count(bullets),
          `${today.toFixed(2)} µs`, `${release.toFixed(2)} µs`, times(today, release)];
      })),
  };
}
