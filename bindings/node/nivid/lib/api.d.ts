/// <reference lib="esnext.disposable" />

/** An ID as a call takes it. A number is refused, since it rounds integers above 2^53. */
export type Id = string | bigint;

/** What chooses the shard or the count. A number must be a safe integer. `7` and `"7"` are one key. */
export type Key = string | bigint | number;

/** A date, or Unix milliseconds. */
export type Time = Date | number;

/** A whole number in an answer. Above `Number.MAX_SAFE_INTEGER` it is a string of digits. */
export type Figure = number | string;

export interface WaitOptions {
  /** Ends the wait. The call then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

export interface OpenOptions extends WaitOptions {
  /** Overrides the settings' store, as `--store` does. */
  store?: string | undefined;
}

/**
 * Reads a settings file, and touches no store. Without a path it finds the file as the command does:
 * `NIVID_CONFIG`, or `./nivid.toml`. `NIVID_STORE` overrides the file's store.
 */
export function open(path?: string | URL, options?: OpenOptions): Promise<Nivid>;

/** Reads what a settings file would hold. */
export function fromText(toml: string, options?: WaitOptions): Promise<Nivid>;

/** Reads an object with the keys of a settings file. A member that is `undefined` is left out. */
export function fromValues(settings: object, options?: WaitOptions): Promise<Nivid>;

/** Reads flat keys, such as `generators.orders.layout` or `servers[0]`, and their text. */
export function fromProperties(
  settings: Readonly<Record<string, string>>,
  options?: WaitOptions,
): Promise<Nivid>;

/** `console` is one, as are the loggers of pino and winston. */
export interface Logger {
  info(message: string): unknown;
  warn(message: string): unknown;
  error(message: string): unknown;
}

/** Sends the process's log to `logger`. Without one, warnings and errors go to stderr. */
export function setLogger(logger: Logger | undefined): void;

/** Opens generators by name, and looks after their store. Make one for the application. */
export interface Nivid extends AsyncDisposable {
  /** The generator called `name`. The first call opens it, and later ones give the same object. */
  generator(name: string, options?: WaitOptions): Promise<Generator>;
  /** The names in the settings, without the built-in ones. It opens nothing. */
  generatorNames(): string[];
  /** The generators that have been opened so far. */
  openGenerators(): Generator[];
  /** What an ID of any kind holds. For an integer that is a guess. */
  decode(id: Id): Decoded;
  /** The `shards` setting of the generator `name`. It needs no store or server. */
  shards(name: string): ShardPlan;
  /** Turns the IDs of the generator `name` into public text, and back. */
  publicIds(name: string, options?: WaitOptions): Promise<PublicIds>;
  /**
   * Creates the store, and gives its ID. An existing store loses nothing. Call it once, and never at
   * each start: an emptied store would then pass for a new one, and counters would begin again.
   */
  init(options?: WaitOptions): Promise<string>;
  /** The store, its generators, and what needs attention. */
  status(options?: WaitOptions): Promise<Status>;
  /** Keeps new IDs above existing ones. It ends when no process can still issue a lower one. */
  raise(name: string, options: RaiseOptions): Promise<Report>;
  /** Ends a pause in the way that is given. Without one it says why the store is paused. */
  recover(options?: RecoverOptions): Promise<Report>;
  /** Stops the generators that use the store or a server, and gives back their unused ranges. */
  close(): Promise<void>;
}

export interface Generator {
  readonly name: string;
  /** Such as `"snowflake"`. It is `null` if only a server knows it, as is `isInteger`. */
  readonly kind: string | null;
  readonly isInteger: boolean | null;
  readonly needsKey: boolean;
  /** Whether two keys are known to get the same IDs, as from a counter with `per_key`. */
  readonly repeatsAcrossKeys: boolean;
  /** The next ID, of any kind. */
  next(key?: Key, options?: WaitOptions): Promise<string>;
  next(options: WaitOptions): Promise<string>;
  /** The next ID of a kind that gives integers. */
  nextBigInt(key?: Key, options?: WaitOptions): Promise<bigint>;
  nextBigInt(options: WaitOptions): Promise<bigint>;
  /** The next UUID, or the bits of the next ULID spelt as one. */
  nextUuid(options?: WaitOptions): Promise<string>;
  /** As `next`, but at once. It gives `undefined` if it would have to wait. */
  tryNext(key?: Key): string | undefined;
  /** As `nextBigInt`, but at once. It gives `undefined` if it would have to wait. */
  tryNextBigInt(key?: Key): bigint | undefined;
  /** Up to a million IDs. The event loop turns after every 1,024. */
  take(count: number, key?: Key, options?: WaitOptions): Promise<string[]>;
  take(count: number, options: WaitOptions): Promise<string[]>;
  /** As `take`, for a kind that gives integers. */
  takeBigInts(count: number, key?: Key, options?: WaitOptions): Promise<bigint[]>;
  takeBigInts(count: number, options: WaitOptions): Promise<bigint[]>;
  /** What one of its IDs holds. */
  decode(id: Id): Decoded;
  /** The ID with this time and these fields. It is not reserved, so do not use it as a new one. */
  make(time: Time, fields?: Readonly<Record<string, number | bigint>>): string;
  /** The first and the last ID that can have a time from `from` up to, but not including, `to`. */
  range(from: Time, to: Time): IdRange;
  /** It calls no store, and is `null` for a generator that reserves nothing in this process. */
  health(): Health | null;
}

export interface IdRange {
  first: string;
  last: string;
}

export interface Decoded {
  id: string;
  /** A counter, a random UUID and some serials have none. */
  time: Date | null;
  /** A count's `number` is always a string. */
  fields: Record<string, Figure>;
  /** Whether the layout was guessed. The time and the fields are then those of the likeliest. */
  isGuess: boolean;
  layout?: string;
  generator?: string;
  /** For a guess, each reading that fits. */
  candidates?: Decoded[];
  /** The other members of `nivid decode --json`, in camel case. */
  [member: string]: unknown;
}

export interface Health {
  storeId: string | null;
  /** Whether a call would now succeed. */
  canIssue: boolean;
  /** A counter or serial holds nothing and is not in trouble: it reserves when it is called. */
  reservesOnDemand: boolean;
  /** Why its last attempt to reserve failed. */
  trouble: Problem | null;
  /** Why its store gives no new range. Ranges in hand are still good. */
  pause: Problem | null;
  node: Figure | null;
  reservedIds: Figure | null;
  /** How long it can go on without the store. */
  reservedForMs: Figure | null;
  remainingIds: Figure | null;
  exhaustedInMs: Figure | null;
  periodEndsInMs: Figure | null;
  openKeys: Figure | null;
  issued: Figure;
  waits: Figure;
  clockSteps: Figure;
  nodeChanges: Figure;
  orderBreaks: Figure;
  storeAlarms: Figure;
}

export interface Problem {
  kind: ErrorKind;
  message: string;
}

export interface ShardPlan {
  route(id: Id): Destination;
  routeKey(key: Key): Destination;
  /** For tables by time, each that the span touches. */
  between(from: Time, to: Time): Destination[];
  /** Every shard. Tables by time have no such list. */
  all(): Destination[];
}

/** Where a row belongs. Numbers count from 0, and names come from the `shards` setting. */
export interface Destination {
  /** The database's name, if the plan names databases. */
  database: string | null;
  /** The table's name. If the plan names no tables, it is the table's number, or the shard's. */
  table: string;
  /** The shard among all of them, unless the tables go by time. */
  shard: Figure | null;
  databaseNumber: Figure | null;
  tableNumber: Figure | null;
}

/** This is not access control: check that whoever sends an ID may see its row. */
export interface PublicIds {
  /** The public text of `id`, which is always the same. */
  encode(id: Id, options?: WaitOptions): Promise<string>;
  /** The ID of `text`. One that is mistyped, or is another generator's, is invalid input. */
  decode(text: string, options?: WaitOptions): Promise<string>;
}

/** What the command prints with `--json`, with its members' names in camel case. */
export type Report = Record<string, unknown>;

export interface Status extends Report {
  store: Report;
  generators: Report[];
  findings: unknown[];
}

/** The flags of `nivid raise`. Give either `above` or `aboveAll`. */
export interface RaiseOptions extends WaitOptions {
  /** The latest ID that exists. */
  above?: Id | undefined;
  /** Every ID that exists, in any order. */
  aboveAll?: readonly Id[] | undefined;
  /** Under `per_key`, raises only this key. For every key leave it out: `undefined` is refused. */
  key?: Key;
  /** Lets a raise through that looks like a mistake, such as an ID from the future. */
  force?: boolean | undefined;
  /** Silent processes that are dead: HOST:PID, or a host or a pid alone. */
  gone?: readonly string[] | undefined;
}

/** The flags of `nivid recover`. Give at most one way. */
export interface RecoverOptions extends WaitOptions {
  /** Each paused count goes on this far above the highest that is known. */
  skip?: number | bigint | undefined;
  /** The pause is a false alarm, after a volume was moved or a clean switchover. */
  nothingLost?: boolean | undefined;
  /** This counter or serial was never used, or this Snowflake lost no backfill. */
  new?: string | undefined;
  /** With `new`: only this key was never used. `undefined` is refused. */
  key?: Key;
  /** Each key of this generator without a record is new, now and later. */
  newKeys?: string | undefined;
  /** Each counter and serial without a record is new, now and later. */
  allNew?: boolean | undefined;
  /** Silent processes that are dead: HOST:PID, or a host or a pid alone. */
  gone?: readonly string[] | undefined;
}

/** Later versions may add kinds. */
export type ErrorKind =
  | "invalid-input"
  | "unknown-generator"
  | "definition-mismatch"
  | "node-in-use"
  | "no-free-node"
  | "clock-behind"
  | "clock-skew"
  | "store-unavailable"
  | "not-initialised"
  | "store-went-back"
  | "store-moved"
  | "store-damaged"
  | "wrong-store"
  | "volatile-store"
  | "exhausted"
  | "forked"
  | "closed"
  | "would-block"
  | "system"
  | "server-unavailable"
  | "unauthenticated"
  | "forbidden"
  | "too-many-keys";

/** Every failure but an aborted wait. Its message says what to do. */
export class NividError extends Error {
  constructor(kind: ErrorKind, message: string);
  kind: ErrorKind;
  /** How long to wait before trying again. It is `undefined` if someone has to act first. */
  retryAfterMs: number | undefined;
  /** The remedy alone, if it involves a method or an option. */
  remedy: string | undefined;
  /** After a failed `take` or `takeBigInts`, the IDs that were issued and can be used. */
  taken: Id[];
}
