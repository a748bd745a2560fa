// The whole shooter on the boss of each pack.
import { readFileSync, readdirSync } from 'node:fs';

import { folder } from '../support/processes.js';
import { benchProgram } from './programs.js';
import { FRAME_US, count, percent, table } from './table.js';
import { bestOfTurns } from './turns.js';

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
  const best = bestOfTurns(Object.fromEntries(
    BOSSES.map(([pack, run]) => [run, [benchProgram('game'), ...bossAlone(pack, run)]])));
  return {
    bosses: table(['a step and a save of', 'mean bullets', 'Volley', 'of a tick at 60 Hz'],
      BOSSES.map(([pack, run]) => {
        const [bullets, time] = best[run];
        return [`\`${run}\` of ${pack}`, count(bullets), `${time.toFixed(2)} µs`,
          percent(time / FRAME_US, 3)];
      })),
  };
}
