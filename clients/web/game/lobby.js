// Asks the server what its lobby should show, again and again.
import { hasSeat } from './storage.js';

/** @import { Game } from 'volley-web' */
/** @import { Listing, OpenMatch } from './model.js' */

/** @typedef {{ game: string, version: number, seat_count: number, away: number[] }} Extras */

const REFRESH_MS = 2000;
const PATIENCE_MS = 5000;

/** @param {URL} server @param {Game} game @returns {Promise<Listing>} */
async function fetchListing(server, game) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(new URL('matches', server.href.replace(/^ws/, 'http')), { signal });
  /**
   * @type {{ open: boolean, packs?: string[], default_pack?: string,
   *   matches: (OpenMatch & Extras)[] }}
   */
  const answer = await response.json();
  return {
    access: answer.open ? 'open' : 'keyed',
    packs: answer.packs ?? [],
    defaultPack: answer.default_pack ?? '',
    // A server may run several games.
    matches: answer.matches
      .filter((match) => match.game === game.name && match.version === game.version)
      .map(({ name, instance, players, seat_count: seats, names, pack, settings, away }) => {
        const holdsSeat = away.some((seat) => hasSeat(instance, seat));
        return { name, instance, players, seats, holdsSeat, names, pack, settings };
      }),
  };
}

/**
 * Asks at once and then every few seconds, through any failure, until it is stopped.
 * @param {URL[]} servers The first to answer is believed.
 * @param {Game} game @param {(listing: Listing) => void} report
 * @returns {() => void} Stops it.
 */
export function watchListing(servers, game, report) {
  let stopped = false;

  async function refresh() {
    if (stopped) return;
    /** @type {Listing} */
    const down = { access: 'down', packs: [], defaultPack: '', matches: [] };
    const listing = await Promise.any(servers.map((server) => fetchListing(server, game)))
      .catch(() => down);
    if (stopped) return;
    report(listing);
    setTimeout(refresh, REFRESH_MS);
  }

  refresh();
  return () => (stopped = true);
}
