// A match that stays at the fullest phase of the default pack's boss, and links to join it over.
import { appendFileSync, cpSync, readFileSync, writeFileSync } from 'node:fs';

import { folder, reached, serveSeeded, volley } from '../support/processes.js';

const STEADY = ['--jitter', 0, '--loss', 0];

/** The arguments of `volley relay`. */
export const LINKS = {
  'loopback': ['--delay', 0, ...STEADY],
  '40 ms': ['--delay', 20, ...STEADY],
  '40 ms, 128 kbit/s, 0.2 s queue': ['--delay', 20, ...STEADY, '--rate', 128, '--queue', 200],
  '40 ms, 64 kbit/s, 0.2 s queue': ['--delay', 20, ...STEADY, '--rate', 64, '--queue', 200],
  '400 ms, 30% loss': ['--delay', 200, '--jitter', 10, '--loss', 30],
};

// By then the sky holds some 1,100 bullets.
const FULL_TICK = 420;

function bossPack() {
  const pack = folder();
  cpSync('sim/packs/aurora', pack, { recursive: true });
  const game = JSON.parse(readFileSync(`${pack}/game.json`, 'utf8'));
  game.playlist = [{ run: 'finale', kind: 'borealis', y: 350 }];
  game.kinds.borealis.health = 1e6;
  game.ship.safe_ticks = 36000;
  writeFileSync(`${pack}/game.json`, JSON.stringify(game));
  appendFileSync(`${pack}/main.bs`, '(defn finale [] (corona))\n');
  return pack;
}

/**
 * Starts a server with one player in each of `count` matches. Returns a way for a bot to take the
 * second seat of one.
 */
export async function matchesAtBoss(count) {
  const server = await serveSeeded('--pack', bossPack(), '--min-players', 1);
  const hosts = Array.from({ length: count }, (_, match) => server.bot(match, '--progress'));
  await Promise.all(hosts.map((host) => reached(host, FULL_TICK)));

  return async (match, link) => {
    const { port } = await volley('relay', '--port', 0, '--connect', server.address,
      '--seed', match + 1, ...link).event('listening');
    return volley('bot', '--connect', `127.0.0.1:${port}`, '--match', match, '--progress',
      '--json');
  };
}
