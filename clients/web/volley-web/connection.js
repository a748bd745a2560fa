// A session's transport: a WebSocket, with a byte for the channel before each message.

const UNRELIABLE = 0;

// Behind this much, a datagram would be stale before it left.
const FRESH_BYTES = 16 << 10;

// These are as in the native client's dialer.
const ADDRESSES_MAX = 16;
const ATTEMPT_INTERVAL_MS = 250;
const ADDRESSES_SPREAD_MS = 500;

/**
 * @typedef {object} Listener
 * @property {(address: string) => void} opened
 * @property {() => void} closed Also if no address could be reached.
 * @property {(channel: number, bytes: Uint8Array, signal: AbortSignal) => Promise<void>} received
 *   The next call waits for this one. `signal` says when the connection has been abandoned.
 */

/**
 * The WebSocket's address on a server.
 * @param {string | URL} server The folder that volleyd serves, with or without a last slash; or
 *   the WebSocket's own address, which starts with ws.
 */
export function socketAddress(server) {
  const address = new URL(server, globalThis.location?.href);
  if (!/^(http|ws)s?:$/.test(address.protocol)) {
    throw new TypeError(`the server's address must start with http:// or https://, not ${server}`);
  }
  if (globalThis.location?.protocol === 'https:' && !isSecure(address)) {
    throw new TypeError(`a page on https:// cannot reach ${address.origin}: give the server TLS`);
  }
  if (address.protocol.startsWith('ws')) return address.href;
  const path = address.pathname.replace(/\/?$/, '/ws');
  return `${address.protocol.replace('http', 'ws')}//${address.host}${path}`;
}

/** @param {string | URL | readonly (string | URL)[]} servers One, or a list. */
export function socketAddresses(servers) {
  const list = [servers].flat();
  if (list.length === 0 || list.length > ADDRESSES_MAX) {
    throw new RangeError(`a client takes from 1 to ${ADDRESSES_MAX} addresses, not ${list.length}`);
  }
  return list.map(socketAddress);
}

/** @param {URL} address */
function isSecure({ protocol, hostname }) {
  return protocol.endsWith('s:') || ['localhost', '127.0.0.1', '[::1]'].includes(hostname);
}

/**
 * Browsers log an error for a socket that is closed before it has opened.
 * @param {WebSocket} socket
 */
function discard(socket) {
  socket.onclose = socket.onmessage = null;
  if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
  else socket.close();
}

/**
 * One dial. Its addresses are tried a moment apart, or as soon as one has failed, and the first to
 * open is kept. Its listener hears nothing more after `close`.
 */
export class Connection {
  /** @type {WebSocket | undefined} */
  #socket;
  /** Those that may yet open. @type {Set<WebSocket>} */
  #attempts = new Set();
  #untried;
  #intervalMs;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #listener;
  #abandon = new AbortController();
  /** Each message waits for the one before it, which may be inflating. */
  #queue = Promise.resolve();

  /** @param {string[]} addresses @param {Listener} listener */
  constructor(addresses, listener) {
    this.#untried = [...addresses];
    this.#intervalMs = Math.min(ATTEMPT_INTERVAL_MS, ADDRESSES_SPREAD_MS / (addresses.length - 1));
    this.#listener = listener;
    this.#tryNext();
  }

  #tryNext() {
    clearTimeout(this.#timer);
    const address = this.#untried.shift();
    if (address === undefined) {
      if (this.#attempts.size === 0) this.#enqueue(this.#listener.closed);
      return;
    }
    const socket = new WebSocket(address, 'volley');
    this.#attempts.add(socket);
    this.#timer = setTimeout(() => this.#tryNext(), this.#intervalMs);
    socket.onopen = () => this.#keep(socket, address);
    socket.onclose = () => {
      this.#attempts.delete(socket);
      this.#tryNext();
    };
  }

  /** @param {WebSocket} socket @param {string} address */
  #keep(socket, address) {
    const listener = this.#listener;
    this.#attempts.delete(socket);
    this.#stopTrying();
    this.#socket = socket;
    socket.binaryType = 'arraybuffer';
    socket.onclose = () => this.#enqueue(listener.closed);
    socket.onmessage = ({ data }) => {
      if (typeof data === 'string' || data.byteLength === 0) return;
      const message = new Uint8Array(data);
      this.#enqueue(() => listener.received(message[0], message.subarray(1), this.#abandon.signal));
    };
    this.#enqueue(() => listener.opened(address));
  }

  #stopTrying() {
    clearTimeout(this.#timer);
    this.#attempts.forEach(discard);
    this.#attempts.clear();
  }

  /** @param {() => void | Promise<void>} work */
  #enqueue(work) {
    this.#queue = this.#queue
      .then(() => (this.#abandon.signal.aborted ? undefined : work()))
      .catch(reportError);
  }

  /** @param {number} channel @param {Uint8Array} bytes */
  send(channel, bytes) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return;
    if (channel === UNRELIABLE && this.#socket.bufferedAmount > FRESH_BYTES) return;
    const message = new Uint8Array(1 + bytes.length);
    message[0] = channel;
    message.set(bytes, 1);
    this.#socket.send(message);
  }

  close() {
    this.#abandon.abort();
    this.#stopTrying();
    this.#socket?.close();
  }
}
