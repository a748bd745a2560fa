// What the page remembers between visits. Where storage is blocked, it lasts as long as the page.

const BEST_SCORE_KEY = 'volley best score';
const PLAYER_KEY = 'volley player';
const SEATS_KEY = 'volley seats';
const SEATS_KEPT = 20;

/** @type {Map<string, string>} */
const unsaved = new Map();

/** @param {string} key */
function read(key) {
  try {
    return unsaved.get(key) ?? localStorage.getItem(key) ?? '';
  } catch {
    return '';
  }
}

/** @param {string} key @param {string} value */
function write(key, value) {
  try {
    localStorage.setItem(key, value);
  } catch {
    unsaved.set(key, value);
  }
}

export const playerName = () => read(PLAYER_KEY);

/** @param {string} name */
export const setPlayerName = (name) => write(PLAYER_KEY, name);

/**
 * Whether this browser took a seat of a match, and has not given it up.
 * @param {string} instance @param {number} seat
 */
export const hasSeat = (instance, seat) =>
  read(SEATS_KEY).split(' ').includes(`${instance}/${seat}`);

/** @param {string} instance @param {number} seat @param {boolean} isHeld */
export function setSeat(instance, seat, isHeld) {
  const name = `${instance}/${seat}`;
  const others = read(SEATS_KEY).split(' ').filter((each) => each && each !== name);
  write(SEATS_KEY, [...others, ...(isHeld ? [name] : [])].slice(-SEATS_KEPT).join(' '));
}

/**
 * Keeps `score` if it is a pack's best, and returns the best. Another tab may have raised it.
 * @param {string} pack @param {boolean} isDefaultPack Its key has no name, as in version 0.1.
 * @param {bigint} score
 */
export function raiseBestScore(pack, isDefaultPack, score) {
  const key = isDefaultPack ? BEST_SCORE_KEY : `${BEST_SCORE_KEY} ${pack}`;
  const best = /^\d+$/.test(read(key)) ? BigInt(read(key)) : 0n;
  if (score > best) write(key, String(score));
  return score > best ? score : best;
}
