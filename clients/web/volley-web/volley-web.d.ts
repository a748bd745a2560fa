// volley-web plays a Volley game in a browser: rollback against a server, offline, or a replay.
//
//     const game = await loadGame('game.wasm');   // From `volley build -o game rules.c`.
//     const session = game.connect({ server: 'https://example.com/', match: 'friday', input });
//     requestAnimationFrame(function frame() {
//       session.update();
//       if (session.state) draw(game.sandbox(session.state));
//       requestAnimationFrame(frame);
//     });
//
// An address is a place in the game's memory. Tick 0 is the state of a new game, and tick T is the
// state after T steps. Hashes are 16 hex digits, as the `volley` tool prints them.

/**
 * Fetches, or takes the bytes of, a file from `volley build` or from volley-wasm. Rejects, and says
 * why, if it is neither.
 * @param imports For functions that a game from volley-wasm declares with clang's `import_module`.
 */
export function loadGame<Exports = AnyExports>(
  source: string | URL | BufferSource,
  imports?: WebAssembly.Imports,
): Promise<Game<Exports>>;

export type AnyExports = Record<string, (...values: any[]) => any>;

/** A game's rules, which any number of sessions and replays can share. */
export interface Game<Exports = AnyExports> {
  readonly name: string;
  readonly version: number;
  /** The bytes in one input. */
  readonly inputSize: number;
  /** The most seats that a match can have. */
  readonly seats: number;
  /** The packs that are built in, the default first. */
  readonly packs: string[];
  /** Whether the file is from `volley build`. */
  readonly sandboxed: boolean;

  /** Looks into a sandboxed game's `state`, from a session, a replay or a callback. */
  sandbox(state: number): Sandbox;

  // The next six are for a game from volley-wasm, and throw for a sandboxed one.

  /** Each function that the game marks VOLLEY_EXPORT. A pointer is an address. */
  readonly exports: Exports;
  readonly memory: WebAssembly.Memory;

  /** Any call into the game may grow its memory, which empties this view: ask again each frame. */
  bytes(address: number, size: number): Uint8Array;
  /** The memory from `address` on, valid as long as `bytes`. wasm is little-endian. */
  view(address: number): DataView;
  /** The UTF-8 text that ends in a NUL; '' for address 0. */
  text(address: number): string;
  /** Calls `use` with the address of a copy of each value, and frees them. Texts end in a NUL. */
  lend<T>(values: (string | Uint8Array)[], use: (...addresses: number[]) => T): T;

  /**
   * Joins or creates a match, and connects again after an outage. Throws if an option is wrong;
   * whatever goes wrong later makes the phase 'failed'.
   */
  connect(options: ConnectOptions): Session;
  /** A match with no server. Throws if the pack or the settings are refused. */
  playOffline(options?: OfflineOptions): Session;
  /** Throws if the bytes are no replay of this game. One that is damaged opens: see its status. */
  openReplay(bytes: Uint8Array | ArrayBuffer): Replay;
}

export type Argument = number | bigint | boolean;

/**
 * One sandboxed game, which has a memory of its own. Ask for it whenever you draw.
 *
 * Nothing here can cause a desync: what a call or a write changes is undone when the session or the
 * replay next runs. Each function throws, and says why, if it is refused.
 */
export interface Sandbox {
  /** What the rules' `create` returned, for functions that take the game. */
  readonly address: number;

  /**
   * Calls a function that the game marks VOLLEY_EXPORT, and throws if it traps. A pointer is an
   * address, and a result of 32 bits is taken to be signed.
   */
  call(name: string, ...values: Argument[]): number;
  /** The same, for a result that needs all of 64 bits. */
  callBigInt(name: string, ...values: Argument[]): bigint;

  /** A copy of some bytes, for a typed array or a DataView. wasm is little-endian. */
  read(address: number, size: number): ArrayBuffer;
  /** The UTF-8 text that ends in a NUL; '' for address 0. */
  text(address: number): string;
  /** Copies bytes in, for a call to read. */
  write(address: number, bytes: BufferSource): void;

  /**
   * For the `lua` game: calls a function of the table that main.lua returns, with plain data, and
   * gives its first result. Throws the script's error, with its traceback.
   */
  callScript(name: string, ...values: unknown[]): any;
  /** @internal For the stock page: the bytes of a frame of the script's `draw`. */
  drawScript(request: Uint8Array): ArrayBuffer;
}

// ---- Options ----

export type Seat = 0 | 1 | 2 | 3;

export type Bytes = ArrayBuffer | ArrayBufferView;

/** An error that a callback throws is reported as an uncaught one is, and the match goes on. */
export interface SessionCallbacks {
  /**
   * Asks for the input of the player and of each guest, once a tick. `input` holds that seat's last
   * one, without its presses, and `state` is the newest predicted one. This and `onStep` may read
   * the session and send commands, but not otherwise change it.
   */
  input?(input: DataView, about: { state: number; tick: number; seat: Seat }): void;
  /** Follows each step, also those of a rollback. `ticksLeft` more follow in this update. */
  onStep?(state: number, tick: number, ticksLeft: number): void;

  /** Comes once as 'predicted', which is when to play a sound, and later once more. */
  onEvent?(event: GameEvent): void;
  /** A tick has run on final inputs. A snapshot can skip ticks, or repeat some. */
  onConfirmed?(tick: number, hash: string): void;
  /** Follows each update, after its events. The last call has a phase that is final. */
  onUpdate?(status: Status): void;
}

export interface Player {
  /** A name, for the partner and the server's log. */
  player?: string;
  /** For the rules' `join`, such as a hero and a loadout. */
  playerData?: object;
}

/**
 * All but the players count only for the client that creates the match. A server that has a key
 * takes none of these from a client: its backend sets a match up, and mints the tokens.
 */
export interface SetupOptions extends Player {
  /** Up to three more players at this machine. They take the lowest free seats. */
  guests?: readonly Player[];
  /** From 1 to the game's `seats`. By default two, or what the server or the save says. */
  seats?: number;
  pack?: string;
  /** For the rules' `configure`. */
  settings?: object;
  /** 64 bits; random by default. */
  seed?: bigint | number | string;
}

/** A file of the server's pack. */
export interface PackFile {
  /** As in the pack. It is the server's word, so check it before use in a URL. */
  name: string;
  /** BLAKE2b-256 of the bytes, in lower-case hex. */
  hash: string;
  size: number;
}

export type FindFile =
  (file: PackFile) => Bytes | null | undefined | Promise<Bytes | null | undefined>;

export interface ConnectOptions extends SetupOptions, SessionCallbacks {
  /**
   * The folder that volleyd serves, such as 'https://example.com/volley/', which may be relative; or
   * its WebSocket's address. Or up to 16 servers of one fleet, such as a match's `urls` in the admin
   * API, of which the first to answer is taken.
   */
  server: string | URL | readonly (string | URL)[];
  match: string;
  /**
   * With 'create', a match that exists is refused as 'name_taken', even one that this tab made
   * before a reload. With 'join', a missing one is refused as 'no_match'. By default either will do.
   */
  intent?: 'create' | 'join';
  /** A match that this client creates begins once this many seats are ready. */
  minPlayers?: number;
  /** 'any' by default. */
  seat?: Seat | 'any' | 'spectator';
  token?: string;
  /**
   * 16 secret bytes that hold the seat. By default the package draws them, and keeps them in
   * localStorage, so that a tab that is reloaded, or closed and opened again, gets its seat back.
   */
  ticket?: Uint8Array;
  /** From 0, the default, to 15. */
  inputDelayTicks?: number | 'auto';
  /** How far to predict past the server's last tick: from 1 to 120, and 40 by default. */
  windowTicks?: number;
  /** Fail after this long without a server: a minute by default, and 0 for never. */
  giveUpMs?: number;

  /**
   * Gives a file that the page ships itself, one at a time. If it gives nothing, or bytes of
   * another hash, or throws, the file comes from the cache or the server.
   */
  findFile?: FindFile;
  /** Whether the files of large packs are kept in IndexedDB, up to 256 MiB. They are by default. */
  cacheFiles?: boolean;
}

export interface OfflineOptions extends SetupOptions, SessionCallbacks {
  /**
   * Who has each seat that the player and the guests leave: the rules' bot (the default), a player
   * whom `input` is asked for, or nobody.
   */
  partner?: 'bot' | 'local' | 'none';
  /**
   * A pack to play in place of a built-in one: each file by its path in the pack. A server's save
   * fits it if these are the files of the server's folder, and `pack` is that folder's name.
   */
  packFiles?: Record<string, string | Bytes>;
  /** Continues from a save, which also gives the pack and the settings unless they are named. */
  save?: Bytes;
}

// ---- Sessions ----

/** A session keeps itself going, also in a hidden tab, until it has ended or is closed. */
export interface Session {
  /** As of the last update or command, each of which makes a new one. */
  readonly status: Status;
  /** The address of the newest predicted game, to draw and not to change; 0 until there is one. */
  readonly state: number;
  /** The address of the `volley_session`, for the game's own C; 0 once it is closed. */
  readonly address: number;
  /** Gives the last status, when the phase is final or the session is closed. Never rejects. */
  readonly ended: Promise<Status>;

  /** Runs the ticks that are due now. Call it before drawing, to draw the newest. */
  update(): void;
  /** How far it is from the newest tick towards the next, from 0 to 1. */
  fraction(): number;
  /** Asks for the match to be paused, or to go on. */
  pause(paused: boolean): void;
  /**
   * Sends up to 1,024 bytes, or a text as UTF-8, to the rules' `command`. It is predicted at once,
   * and runs exactly once and in order on every peer. A seat may send 30 a second, and 60 at once.
   * Returns false, and sends nothing, if it is refused: `status.commandError` then says why.
   * @param seat The player's own by default, also while `input` is asked for a guest's.
   */
  command(command: string | Bytes, seat?: Seat): boolean;
  /** The game as it is now, for the option `save` or the admin API. Throws unless it is offline. */
  save(): Uint8Array<ArrayBuffer>;
  /** Gives up the seats. The last state can still be drawn. */
  leave(): void;
  /** Frees the session. Without `leave`, the server holds the seat for its grace time. */
  close(): void;
}

/**
 * The last three are final. When a sandboxed game traps, the match is 'over' and 'abandoned', and
 * the message names the function. When a game from volley-wasm does, the session has 'failed'.
 */
export type Phase = 'connecting' | 'waiting' | 'playing' | 'reconnecting' | 'over' | 'left' | 'failed';
/** 'away' is a seat that is held for a player whose connection is down. */
export type Presence = 'empty' | 'playing' | 'away';
export type Outcome = 'running' | 'victory' | 'defeat' | 'abandoned';

/** A number up to `Number.MAX_SAFE_INTEGER`, and past that a bigint, so that no digit is lost. */
export type Integer = number | bigint;

export interface Result {
  outcome: Outcome;
  teamScore: Integer;
  scores: Integer[];
}

/** Two events are the same one when `type`, `id` and `seat` are equal. */
export interface GameEvent {
  type: number;
  id: number;
  seat: Seat | null;
  x: number;
  y: number;
  value: number;
  tick: number;
  certainty: 'predicted' | 'confirmed' | 'withdrawn';
}

/** Lists are by seat. Until the server has told, they have two items, and texts are ''. */
export interface MatchStatus {
  /** How many the match has; 0 until the server has told. */
  seats: number;
  /** Of `state`. */
  tick: number;
  paused: boolean;
  presence: Presence[];
  /** Who last took each seat. They chose these names, so show them as text. */
  players: string[];
  pack: string;
  /** Each integer in it is an `Integer`. The options' `settings` and `playerData` take bigints too. */
  settings: Record<string, any>;
  /** Tells this match from others of its name. */
  instance: string;
  /** In decimal. */
  seed: string;
}

export interface Status extends MatchStatus {
  phase: Phase;
  /** null for a spectator, and until the server has given one. */
  seat: Seat | null;
  /** In the order of the option `guests`. */
  guestSeats: Seat[];
  spectating: boolean;
  /** Why the session failed, or a sandboxed game trapped; else the server's notice; else ''. */
  message: string;
  /** The server's reason as one word, such as 'match_full' or 'token_expired'; else ''. */
  refusal: string;

  /** Of the newest predicted state; once the session has ended, of the confirmed one. */
  result: Result;
  confirmedResult: Result;
  confirmedTick: number;
  confirmedHash: string;
  /** The server found a mismatch, and its snapshot is on the way. */
  desynced: boolean;
  /**
   * Where each player stood before this update's rollback, minus where after it. Add it in
   * `onUpdate` to an offset that decays, and draw the partner there.
   */
  corrections: { x: number; y: number }[];

  /** This session's commands that have not been confirmed. */
  pendingCommands: number;
  /** Why the last command was refused, or why some were lost with their seat; else ''. */
  commandError: string;
  /** Of the pack's files that are being downloaded, or last were: the bytes that have come, and all. */
  downloadedBytes: number;
  downloadBytes: number;

  roundTripMs: number;
  /** From 0 to 1. */
  loss: number;
  inputDelayTicks: number;
  /** The depth of the newest tick's rollback, or 0. */
  rollbackTicks: number;
  rollbacks: number;
  maxRollback: number;
  stalledTicks: number;
  /** This player's inputs that came too late. */
  replacedInputs: number;
  desyncs: number;
  resyncs: number;
  reconnects: number;
  bytesUp: number;
  bytesDown: number;
}

// ---- Replays ----

/**
 * `step` and `seek` throw if the game comes to another state than was recorded. The replay is then
 * at the tick asked for all the same, and can go on.
 */
export interface Replay {
  readonly status: ReplayStatus;
  /** The address of the game. Ask again after each seek. */
  readonly state: number;
  /** The address of the `volley_replay`, for the game's own C; 0 once it is closed. */
  readonly address: number;

  /** Runs the next tick, and returns its events. Throws past the last. */
  step(): GameEvent[];
  /** Goes to a tick from 0 to `tickCount`. Going back runs the game again from the start. */
  seek(tick: number): void;
  /** A save of the state at this tick, as a session's `save` gives one. */
  save(): Uint8Array<ArrayBuffer>;
  close(): void;
}

export interface ReplayStatus extends MatchStatus {
  tickCount: number;
  match: string;
  startedUnixSeconds: number;
  /** The instance from whose save this match began; else null. */
  continues: string | null;
  /** At the end. The outcome is 'running' if the replay has no end. */
  result: Result;
  /** The bytes end inside a record, as when a server was killed. */
  cutShort: boolean;
  /** Something after `tickCount` is not as it was written. */
  damaged: boolean;
  /** Why a sandboxed game has trapped, if it has by `tick`; else ''. */
  message: string;
}
