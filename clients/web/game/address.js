// The page's address, as an activity. What follows # says what to play, so a reload comes back.
import { LOBBY } from './model.js';

/** @import { Activity, Match, Settings } from './model.js' */

const DAMAGED_TOKEN =
  "This link's token is cut short or damaged. Copy the whole link, or ask for it again.";

/** @param {string} given The folder that volleyd serves, or its WebSocket's address. */
function readServer(given) {
  try {
    return new URL(/^wss?:/.test(given) ? given : given.replace(/\/?$/, '/'), location.href);
  } catch {
    throw new Error(`?server=${given} is not an address`);
  }
}

/** Each ?server=, or else the page's own folder. Throws if one is not an address. */
export function serverAddresses() {
  const given = new URLSearchParams(location.search).getAll('server');
  return (given.length > 0 ? given : ['.']).map(readServer);
}

/** The rules judge the values. @param {{ get(name: string): unknown }} fields */
export function readSettings(fields) {
  /** @type {Settings} */
  const settings = {};
  if (fields.get('difficulty')) settings.difficulty = String(fields.get('difficulty'));
  if (fields.get('lives')) settings.lives = Number(fields.get('lives'));
  return settings;
}

/** A token's second part is JSON that names its match. @param {string | undefined} token */
export function matchOfToken(token) {
  try {
    const bytes = atob(String(token).split('.')[1].replaceAll('-', '+').replaceAll('_', '/'));
    const claims = new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
    return String(JSON.parse(claims).match ?? '');
  } catch {
    return '';
  }
}

const INTENTS = /** @type {const} */ (['create', 'join']);

/**
 * Throws if the address has a token that cannot be read.
 * @param {URL | Location} address @returns {Activity}
 */
export function readActivity(address) {
  const fields = new URLSearchParams(address.hash.slice(1));
  const token = fields.get('token') ?? undefined;
  const settings = readSettings(fields);
  const match = fields.get('match') ?? new URLSearchParams(address.search).get('match') ??
    matchOfToken(token);
  if (match) {
    return {
      kind: 'match', match, token, settings,
      intent: INTENTS.find((intent) => fields.has(intent)),
      spectate: fields.has('spectate'),
      player: fields.get('player')?.trim(),
      pack: fields.get('pack') ?? undefined,
      corruptAt: Number(fields.get('corrupt-at')) || undefined,
    };
  }
  if (token !== undefined) throw new Error(DAMAGED_TOKEN);
  const pack = fields.get('offline');
  return pack ? { kind: 'offline', pack, settings } : LOBBY;
}

/** The match of a pasted link or token. Throws if there is none. @param {string} pasted */
export function readInvitation(pasted) {
  const text = pasted.trim();
  const hash = text.includes('#') ? text.slice(text.indexOf('#')) : `#token=${text}`;
  const hasToken = /[#&]token=v\d/.test(hash);
  if (!hasToken) throw new Error('That is not a link with a token in it.');
  return readActivity(new URL(hash, location.origin));
}

/** @param {Activity} activity @returns {Record<string, unknown>} A flag's value is true. */
function fieldsOf(activity) {
  if (activity.kind === 'offline') return { offline: activity.pack, ...activity.settings };
  if (activity.kind !== 'match') return {};
  const { match, intent, token, player, pack, settings, spectate } = activity;
  return { match, ...(intent && { [intent]: true }), token, player, pack, ...settings, spectate };
}

/** @param {Activity} activity */
export function addressOf(activity) {
  const address = new URL(location.href);
  address.searchParams.delete('match');
  address.hash = Object.entries(fieldsOf(activity))
    .filter(([, value]) => value !== undefined && value !== false)
    .map(([name, value]) => (value === true ? name : new URLSearchParams({ [name]: `${value}` })))
    .join('&');
  return address.href;
}

/** The link for a partner, with nothing in it that is this player's own. @param {Match} activity */
export function invitationTo({ match, pack, settings }) {
  return addressOf({ kind: 'match', match, intent: 'join', pack, settings });
}
