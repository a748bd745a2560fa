// A session of volley/session.h, with what its host must bring: a clock, a socket and inflating.
import { Connection, socketAddress, socketAddresses } from './connection.js';
import { cacheFile, readCachedFile } from './file-cache.js';
import { connectNumbers, lendFiles, lendOptions, offlineNumbers, seatNumber } from './options.js';
import { TicketLease, drawTicket } from './tickets.js';
import { readEvent, readStatus, textOrBytes, toBytes, toHex } from './values.js';

/** @import { Module } from './module.js' */
/** @import * as api from './volley-web.d.ts' */

const TICKET_BYTES = 16;
const DOWNLOAD_UPDATE_MS = 8;

// A page that has not run for STALL_MS waits up to STALL_RECOVERY_MS for its socket's messages.
const STALL_MS = 400;
const STALL_RECOVERY_MS = 100;

/** @param {api.Status} status */
const hasEnded = ({ phase }) => phase === 'over' || phase === 'left' || phase === 'failed';

/** An error in a callback is reported as an uncaught one is, and the match goes on. */
function report(/** @type {unknown} */ error) {
  queueMicrotask(() => {
    throw error;
  });
}

/** @param {() => void} callback */
function shield(callback) {
  try {
    callback();
  } catch (error) {
    report(error);
  }
}

/** @param {Uint8Array<ArrayBuffer>} bytes @param {number} size Inflating stops at this many. */
async function inflate(bytes, size) {
  const plain = new Uint8Array(size);
  // A Blob's stream would take each piece of a file through another process of the browser.
  const source = new ReadableStream({
    start(controller) {
      controller.enqueue(bytes);
      controller.close();
    },
  });
  const reader = source.pipeThrough(new DecompressionStream('deflate')).getReader();
  let filled = 0;
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    plain.set(part.value, filled);
    filled += part.value.length;
  }
  return plain.subarray(0, filled);
}

/** @param {api.FindFile} source @param {api.PackFile} file */
async function askSource(source, file) {
  try {
    const found = await source(file);
    return found ? toBytes(found) : undefined;
  } catch (error) {
    report(error);
    return undefined;
  }
}

/** @implements {api.Session} */
export class Session {
  /** Of the volley_session; 0 once it is closed. */
  address = 0;
  /** @type {Promise<api.Status>} */
  ended;

  #module;
  /** The address of bridge.c's `struct client`. */
  #client = 0;
  #callbacks;
  /** The number by which C calls this session back. */
  #listener;
  /** @type {api.Status | undefined} */
  #status;
  #hasEnded = false;
  /** @type {(status: api.Status) => void} */
  #resolveEnded = () => {};
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #updatedMs = 0;
  /** When this session was last updated, or received a message. */
  #activeMs = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #recoveryTimer;

  /** Whether C is running. A callback that it calls must not call it back. */
  #isInside = false;
  /** Events and confirmations wait here until C has returned. @type {(() => void)[]} */
  #news = [];

  /** Those that were given, in the order of trying. @type {string[]} */
  #addresses = [];
  /** Which of them the last dial reached, or -1. */
  #reached = -1;
  /** @type {Connection | undefined} */
  #connection;
  /** @type {TicketLease | undefined} */
  #lease;
  /** @type {(() => TicketLease) | undefined} */
  #takeLease;
  #hasToken = false;

  /** Where a pack's files are looked for, in order. @type {api.FindFile[]} */
  #fileSources = [];
  #cachesFiles = false;
  /** Of the connection for which files are being looked for. @type {AbortSignal | undefined} */
  #searchSignal;

  // ---- Starting ----

  /** @param {Module} module @param {number} inputSize @param {api.SessionCallbacks} callbacks */
  constructor(module, inputSize, callbacks) {
    this.#module = module;
    this.#callbacks = callbacks;
    this.ended = new Promise((resolve) => (this.#resolveEnded = resolve));

    // The callback fills a copy, which stays valid even if the game's memory grows meanwhile.
    const input = new Uint8Array(inputSize);
    const inputView = new DataView(input.buffer);
    this.#listener = module.listen({
      /** @param {number} server Where a fleet has sent this session, or an empty text. */
      dial: (server) => shield(() => this.#dial(module.text(server))),
      hang_up: () => this.#connection?.close(),
      /** @param {number} channel @param {number} address @param {number} size */
      send: (channel, address, size) =>
        this.#connection?.send(channel, module.bytes(address, size)),
      /** @type {(state: number, tick: number, seat: api.Seat, address: number) => void} */
      input: (state, tick, seat, address) => {
        input.set(module.bytes(address, inputSize));
        shield(() => callbacks.input?.(inputView, { state, tick, seat }));
        module.bytes(address, inputSize).set(input);
      },
      /** @param {number} state @param {number} tick @param {number} ticksLeft */
      stepped: (state, tick, ticksLeft) => shield(() => callbacks.onStep?.(state, tick, ticksLeft)),
      /** @param {Parameters<readEvent>} values */
      event: (...values) => this.#news.push(() => callbacks.onEvent?.(readEvent(...values))),
      /** @param {number} tick @param {bigint} hash */
      confirmed: (tick, hash) => this.#news.push(() => callbacks.onConfirmed?.(tick, toHex(hash))),
      /** @param {number} line */
      print: (line) => console.log(module.text(line)),
      /** @param {number} hash @param {number} address @param {number} size */
      downloaded: (hash, address, size) => shield(() => {
        if (this.#cachesFiles) cacheFile(module.text(hash), module.bytes(address, size).slice());
      }),
    });
  }

  /** @param {api.ConnectOptions} options */
  connect(options) {
    const { match, token, seat, findFile, cacheFiles = true } = options;
    if (options.ticket && options.ticket.length !== TICKET_BYTES) {
      throw new RangeError(`a ticket has ${TICKET_BYTES} bytes`);
    }
    const numbers = connectNumbers(options);
    this.#addresses = socketAddresses(options.server);
    this.#hasToken = Boolean(token);
    this.#cachesFiles = cacheFiles;
    if (findFile) this.#fileSources.push(findFile);
    if (cacheFiles) this.#fileSources.push(({ hash }) => readCachedFile(hash));

    // A spectator must not take the ticket of a seat, but one with a token needs its own again.
    const keepsTicket = !options.ticket && (seat !== 'spectator' || this.#hasToken);
    if (keepsTicket) {
      const [servers, isNewMatch] = [[...this.#addresses], options.intent === 'create'];
      this.#takeLease = () => new TicketLease(servers, match, token, isNewMatch);
      this.#lease = this.#takeLease();
    }
    const ticket = options.ticket ?? this.#lease?.ticket ?? drawTicket();
    this.#module.lend([match, token, ticket], (...addresses) =>
      this.#open('connect', options, [...addresses, ...numbers]));
    this.#enter('set_address_count', this.#addresses.length);
  }

  /** @param {api.OfflineOptions} options */
  playOffline(options) {
    lendFiles(this.#module, options.packFiles, (...files) =>
      this.#open('play_offline', options, [...files, ...offlineNumbers(options)]));
  }

  /** @param {string} how @param {api.SetupOptions} options @param {unknown[]} values */
  #open(how, options, values) {
    const module = this.#module;
    this.#client = lendOptions(module, options, (shared) =>
      module.require(how, this.#listener, shared, ...values));
    this.address = module.call('session', this.#client);
    this.#status = readStatus(module.read('status', this.#client));
    this.#timer = setTimeout(() => this.update());
  }

  // ---- Running ----

  /**
   * Calls C for this session. If the game crashes there, the session fails.
   * @param {string} name @param {...unknown} values
   */
  #enter(name, ...values) {
    this.#requireOutside();
    if (!this.#client || this.#hasEnded) return undefined;
    this.#isInside = true;
    try {
      return this.#module.call(name, this.#client, ...values);
    } catch {
      return undefined; // The module has kept the crash, and #report tells of it.
    } finally {
      this.#isInside = false;
    }
  }

  #requireOutside() {
    if (this.#isInside) throw new Error('input and onStep may only read the session');
  }

  /** Reads the status, and tells the callbacks all that has happened since the last time. */
  #report() {
    if (!this.#client || this.#hasEnded) return;
    const { crash } = this.#module;
    const status = crash
      ? { ...this.status, phase: /** @type {const} */ ('failed'), message: crash.message }
      : readStatus(this.#module.read('status', this.#client));
    this.#status = status;
    if (hasEnded(status)) this.#end();
    else if (status.seat !== null || status.spectating) this.#lease?.renew();

    const news = [...this.#news.splice(0), () => this.#callbacks.onUpdate?.(this.status)];
    for (const tell of news) if (this.#client) shield(tell);
  }

  #end() {
    const { phase, refusal } = this.#status ?? {};
    this.#hasEnded = true;
    clearTimeout(this.#timer);
    this.#connection?.close();
    // A token is bound to the first ticket that used it, so that one is never thrown away.
    const isSpent = (phase === 'over' || phase === 'left') && !this.#hasToken;
    if (refusal === 'replaced') this.#lease?.end('abandon');
    else this.#lease?.end(isSpent ? 'discard' : 'release');
    this.#resolveEnded(this.status);
  }

  /**
   * A browser may run frames and timers before the messages that came during a stall. An update
   * then would take the stall for the server's silence, and give a press to a tick long past.
   */
  update() {
    if (this.#connection && performance.now() - this.#activeMs > STALL_MS) {
      this.#recoveryTimer ??= setTimeout(() => this.#updateNow(), STALL_RECOVERY_MS);
    } else {
      this.#updateNow();
    }
  }

  #updateNow() {
    clearTimeout(this.#recoveryTimer);
    this.#recoveryTimer = undefined;
    this.#activeMs = this.#updatedMs = performance.now();
    const waitMs = this.#enter('update', this.#updatedMs);
    clearTimeout(this.#timer);
    if (waitMs !== undefined) this.#timer = setTimeout(() => this.update(), Math.ceil(waitMs));
    this.#report();
  }

  /** @param {boolean} paused */
  pause(paused) {
    this.#enter('pause', paused);
  }

  /** @param {string | api.Bytes} command @param {api.Seat} [seat] */
  command(command, seat) {
    const module = this.#module;
    const bytes = textOrBytes(command);
    const number = seatNumber(seat);
    if (!this.#client || module.crash) {
      this.#status = { ...this.status, commandError: 'the match is not being played' };
      return false;
    }
    const isTaken = module.lend([bytes], (address) =>
      module.call('command', this.#client, number, address, bytes.length));
    this.#status = { ...this.status, ...module.read('command_status', this.#client) };
    return Boolean(isTaken);
  }

  save() {
    this.#requireOutside();
    if (!this.#client) throw new Error('the session is closed');
    return this.#module.requireBytes('save', this.#client);
  }

  leave() {
    this.#enter('leave');
    this.#report();
  }

  close() {
    this.#requireOutside();
    if (!this.#hasEnded) this.#end();
    if (this.#client && !this.#module.crash) this.#module.call('destroy', this.#client);
    this.#module.forget(this.#listener);
    this.#client = this.address = 0;
  }

  // ---- The connection ----

  /** The address that last answered is tried first, or last if it turned this client away. */
  #reorderAddresses() {
    if (this.#reached < 0) return;
    const turnedAway = this.status.phase === 'connecting';
    this.#addresses.push(...this.#addresses.splice(0, this.#reached + Number(turnedAway)));
    this.#reached = -1;
  }

  /** Until a server has admitted this session, it gives way to a tab that took the same ticket. */
  #replaceLostTicket() {
    const isAdmitted = this.status.seat !== null || this.status.spectating;
    if (isAdmitted || !this.#lease?.isLost) return;
    this.#lease.end('abandon');
    this.#lease = this.#takeLease?.();
    this.#module.lend([this.#lease?.ticket], (address) => this.#enter('set_ticket', address));
  }

  /** @param {string} server */
  #dial(server) {
    /** A hidden tab gets no frames and few timers, but it does get messages. */
    const updateIfHidden = () => globalThis.document?.hidden && this.#updateNow();
    this.#connection?.close();
    this.#reorderAddresses();
    this.#connection = new Connection(server ? [socketAddress(server)] : this.#addresses, {
      opened: (address) => {
        this.#reached = this.#addresses.indexOf(address);
        this.#replaceLostTicket();
        this.#enter('connected', performance.now());
      },
      closed: () => {
        this.#enter('disconnected', performance.now());
        updateIfHidden();
      },
      received: async (channel, bytes, signal) => {
        this.#activeMs = performance.now();
        await this.#receive(channel, bytes, signal);
        this.#acknowledgeDownload();
        // The search is not waited for, since messages must go on being read meanwhile.
        if (this.#searchSignal !== signal && this.#wantedFile(signal)) this.#searchFiles(signal);
        updateIfHidden();
      },
    });
  }

  /** @param {number} channel @param {Uint8Array} bytes @param {AbortSignal} signal */
  async #receive(channel, bytes, signal) {
    const module = this.#module;
    if (module.crash) return;
    module.lend([bytes], (address) =>
      this.#enter('receive', performance.now(), channel, address, bytes.length));

    const isCurrent = () => !signal.aborted && !module.crash;
    while (isCurrent()) {
      const { address, size, plainSize } = module.read('deflated', this.#client);
      if (!address) return;
      const deflated = module.bytes(address, size).slice();
      const plain = await inflate(deflated, plainSize).catch(() => undefined);
      if (!isCurrent()) return;
      module.lend([plain], (copy) => this.#enter('inflated', copy, plain?.length ?? 0));
    }
  }

  // ---- A pack's files ----

  /** The server sends on only as an update acknowledges, and an idle session has few updates. */
  #acknowledgeDownload() {
    const { downloadedBytes, downloadBytes } = this.status;
    const isDue = performance.now() - this.#updatedMs >= DOWNLOAD_UPDATE_MS;
    if (downloadedBytes < downloadBytes && isDue) this.update();
  }

  /** @param {AbortSignal} signal That of the connection on which the pack came. */
  #wantedFile(signal) {
    if (signal.aborted || this.#module.crash) return undefined;
    const file = /** @type {api.PackFile} */ (this.#module.read('wanted_file', this.#client));
    return file.hash ? file : undefined;
  }

  /** @param {AbortSignal} signal That of the connection on which the pack came. */
  async #searchFiles(signal) {
    this.#searchSignal = signal;
    for (let file = this.#wantedFile(signal); file; file = this.#wantedFile(signal)) {
      for (const source of this.#fileSources) {
        const bytes = await askSource(source, file);
        if (!this.#wantedFile(signal)) break;
        const isRight = bytes?.length === file.size && this.#module.lend([bytes], (address) =>
          this.#enter('offer_file', address, bytes.length));
        if (isRight) break;
      }
      if (this.#wantedFile(signal)) this.#enter('next_file');
    }
    if (this.#searchSignal === signal) this.#searchSignal = undefined;
  }

  // ---- Reading ----

  get status() {
    return /** @type {api.Status} */ (this.#status);
  }

  get state() {
    return this.#client && !this.#module.crash ? this.#module.call('game', this.#client) : 0;
  }

  fraction() {
    if (!this.#client || this.#module.crash) return 1;
    return this.#module.call('fraction', this.#client, performance.now());
  }
}
