// A session's transport: a WebSocket, with a byte for the channel before each message.

const UNRELIABLE = 0;

// Behind this much, a datagram would be stale before it left.
const FRESH_BYTES = 16 << 10;

/**
 * @typedef {object} Listener
 * @property {() => void} opened
 * @property {() => void} closed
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

/** @param {URL} address */
function isSecure({ protocol, hostname }) {
  return protocol.endsWith('s:') || ['localhost', '127.0.0.1', '[::1]'].includes(hostname);
}

/** One attempt to reach the server. Its listener hears nothing more after `close`. */
export class Connection {
  #socket;
  #abandon = new AbortController();
  /** Each message waits for the one before it, which may be inflating. */
  #queue = Promise.resolve();

  /** @param {string} address @param {Listener} listener */
  constructor(address, listener) {
    this.#socket = new WebSocket(address, 'volley');
    this.#socket.binaryType = 'arraybuffer';
    this.#socket.onopen = () => this.#enqueue(listener.opened);
    this.#socket.onclose = () => this.#enqueue(listener.closed);
    this.#socket.onmessage = ({ data }) => {
      if (typeof data === 'string' || data.byteLength === 0) return;
      const message = new Uint8Array(data);
      this.#enqueue(() => listener.received(message[0], message.subarray(1), this.#abandon.signal));
    };
  }

  /** @param {() => void | Promise<void>} work */
  #enqueue(work) {
    this.#queue = this.#queue
      .then(() => (this.#abandon.signal.aborted ? undefined : work()))
      .catch(reportError);
  }

  /** @param {number} channel @param {Uint8Array} bytes */
  send(channel, bytes) {
    if (this.#socket.readyState !== WebSocket.OPEN) return;
    if (channel === UNRELIABLE && this.#socket.bufferedAmount > FRESH_BYTES) return;
    const message = new Uint8Array(1 + bytes.length);
    message[0] = channel;
    message.set(bytes, 1);
    this.#socket.send(message);
  }

  close() {
    const socket = this.#socket;
    this.#abandon.abort();
    // Browsers log an error for a socket that is closed before it has opened.
    if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
    else socket.close();
  }
}
