// The session's transport: a WebSocket, with a byte for the channel before each message.

/** @import { Core } from './core.js' */

// Behind this much, a datagram would be stale before it left.
const FRESH_BYTES = 16 << 10;

/** @param {Uint8Array<ArrayBuffer>} bytes @param {number} size */
async function inflate(bytes, size) {
  const plain = new Uint8Array(size);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'));
  const reader = stream.getReader();
  let at = 0;
  for (let part; (part = (await reader.read()).value); at += part.length) plain.set(part, at);
  return plain.subarray(0, at);
}

export class Line {
  /** @type {WebSocket | undefined} */
  #socket;
  /** Each message waits for the one before it, which may be inflating. */
  #queue = Promise.resolve();

  /** @param {() => Core} core @param {URL} server The folder that volleyd serves. */
  constructor(core, server) {
    const address = new URL('ws', server);
    address.protocol = address.protocol.replace('http', 'ws');
    this.host = {
      dial: () => this.#dial(core(), address),
      hang_up: () => this.#drop(),
      /** @param {number} _ @param {number} channel @param {number} at @param {number} size */
      send: (_, channel, at, size) => {
        if (this.#socket?.readyState !== WebSocket.OPEN) return;
        if (channel === 0 && this.#socket.bufferedAmount > FRESH_BYTES) return;
        this.#socket.send(Uint8Array.of(channel, ...core().bytes(at, size)));
      },
    };
  }

  #drop() {
    const socket = this.#socket;
    this.#socket = undefined;
    if (socket?.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
    else socket?.close();
  }

  /** @param {Core} core @param {URL} address */
  #dial(core, address) {
    this.#drop();
    const socket = new WebSocket(address, 'volley');
    /** @param {() => unknown} work */
    const inTurn = (work) => {
      this.#queue = this.#queue.then(async () => void (this.#socket === socket && (await work())));
    };
    this.#socket = socket;
    socket.binaryType = 'arraybuffer';
    socket.onopen = () => inTurn(() => core.c.game_connection(1, performance.now()));
    socket.onclose = () => inTurn(() => core.c.game_connection(0, performance.now()));
    socket.onmessage = ({ data }) => inTurn(() => this.#receive(core, new Uint8Array(data)));
  }

  /** @param {Core} core @param {Uint8Array} message */
  async #receive(core, message) {
    const socket = this.#socket;
    const receive = (/** @type {number} */ at) =>
      core.c.game_receive(at, message.length, performance.now(), core.out);
    const deflated = core.lend([message], receive);
    if (deflated) {
      const [size, plainSize] = core.words(core.out, 2);
      const plain = await inflate(core.bytes(deflated, size).slice(), plainSize).catch(() => null);
      if (this.#socket !== socket) return;
      if (plain) core.lend([plain], (at) => core.c.game_inflated(at, plain.length));
      else core.c.game_inflated(0, 0);
    }
    // A hidden tab gets no frames and few timers, but it does get messages.
    if (document.hidden) core.c.game_update(performance.now());
  }
}
