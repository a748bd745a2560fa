// What the tests of the HTTP ports share: curl, bare connections, and certificates.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { connect } from 'node:net';

import { Process, folder, until } from '../support/processes.js';

/** Gives the last answer's status and body, and as `heads` the head of every answer. */
export async function curl(...args) {
  const text = await new Process('curl', ['-qsSi', '--noproxy', '*', ...args]).output();
  const parts = text.slice(0, -1).split('\n\n');
  const heads = parts.filter((part) => part.startsWith('HTTP/'));
  return { heads, status: Number(heads.at(-1).split(' ')[1]), body: parts[heads.length] };
}

/** A connection that has sent these bytes. `heard` is all that has come back, in Latin-1. */
export function dial(port, bytes = '', localAddress = '127.0.0.1') {
  const socket = connect({ port, host: '127.0.0.1', localAddress }).setNoDelay().unref();
  socket.on('error', () => {});
  const caller = { socket, heard: '', isClosed: false };
  socket.on('data', (piece) => (caller.heard += piece.toString('latin1')));
  socket.on('close', () => (caller.isClosed = true));
  caller.hears = (pattern) => until(() => caller.heard.match(pattern), pattern);
  caller.ends = async () => await until(() => caller.isClosed, 'the close') && caller.heard;
  socket.write(bytes);
  return caller;
}

export const WEBSOCKET_REQUEST = 'GET / HTTP/1.1\r\nHost: h\r\n' +
  'Connection: keep-alive, Upgrade\r\nUpgrade: WebSocket\r\nSec-WebSocket-Version: 13\r\n' +
  'Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Protocol: chat, volley\r\n\r\n';

/** A client's frame of under 126 bytes, with a mask of zeros. `first` is its first byte. */
export const frame = (payload, first = 0x82) =>
  Buffer.from([first, 0x80 | payload.length, 0, 0, 0, 0, ...payload]);

/** A hello in one part for the game of tally.c, after its channel's byte. */
export function hello(match, { spectate }) {
  const text = (words) => [words.length, ...Buffer.from(words)];
  const EMPTY_FIELDS = Buffer.alloc(36); // From `rejoin` to `settings`.
  const fields = [...text('tally'), 2, ...text(match), ...text(''), ...text(''), Number(spectate),
    ...randomBytes(16), ...EMPTY_FIELDS];
  return [1, 1, 2, 0, fields.length, ...fields];
}

/** A certificate for 127.0.0.1 that signs itself, with its key, and the flags that name them. */
export function certificate(name = 'volley') {
  const place = folder();
  const [cert, key] = [`${place}/fullchain.pem`, `${place}/privkey.pem`];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256',
    '-nodes', '-days', '2', '-subj', `/CN=${name}`, '-addext', 'subjectAltName=IP:127.0.0.1',
    '-keyout', key, '-out', cert], { stdio: 'ignore' });
  return { place, cert, key, flags: ['--tls-cert-file', cert, '--tls-key-file', key] };
}
