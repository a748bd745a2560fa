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

/** A client's frame, with a mask of zeros. `first` is its first byte. */
export function frame(payload, first = 0x82) {
  const { length } = payload;
  const size = length < 126 ? [0x80 | length] : [0x80 | 126, length >> 8, length & 0xff];
  return Buffer.from([first, ...size, 0, 0, 0, 0, ...payload]);
}

const counted = (bytes) => (bytes.length < 128 ? [bytes.length, ...bytes]
  : [0x80 | bytes.length & 0x7f, bytes.length >> 7, ...bytes]);

/** The parts of a hello for the game of tally.c, each after its channel's byte. */
function helloParts(match, { spectate = false, player = '', token = '', data = '' }) {
  const text = (words) => counted(Buffer.from(words));
  const fields = [...text('tally'), 2, ...text(match), ...text(player), ...text(token),
    Number(spectate), ...randomBytes(16), ...Buffer.alloc(32), ...text(data), ...Buffer.alloc(15)];
  const parts = [];
  while (fields.length > 0) {
    const part = fields.splice(0, 1024);
    parts.push([1, 1, 3, Number(fields.length > 0), ...counted(part)]);
  }
  return parts;
}

export const hello = (match, fields) => helloParts(match, fields)[0];
export const helloFrames = (match, fields) =>
  Buffer.concat(helloParts(match, fields).map((part) => frame(part)));

/** A certificate for 127.0.0.1 that signs itself, with its key, and the flags that name them. */
export function certificate(name = 'volley') {
  const place = folder();
  const [cert, key] = [`${place}/fullchain.pem`, `${place}/privkey.pem`];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256',
    '-nodes', '-days', '2', '-subj', `/CN=${name}`, '-addext', 'subjectAltName=IP:127.0.0.1',
    '-keyout', key, '-out', cert], { stdio: 'ignore' });
  return { place, cert, key, flags: ['--tls-cert-file', cert, '--tls-key-file', key] };
}
