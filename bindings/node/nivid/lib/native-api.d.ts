// What the Rust crate in ../../native exports.

declare const gives: unique symbol;

/** A call that may wait, and that gives a `T`. */
export interface Call<T> {
  [gives]: T;
}

/** After a partial batch it has both members. */
export interface Outcome<T> {
  value?: T;
  /** JSON. A function that throws has the same as its error's message. */
  failure?: string;
}

export interface Native {
  /** `onWake` gets the number of each call that is worth another poll. */
  poller(onWake: (number: number) => void): Poller;
  open(origin: string, variables: Record<string, string | undefined>): Call<Session>;
  nextLog(hasLogger: boolean): Call<string>;
  claimLog(): Call<never>;
}

export interface Poller {
  poll<T>(call: Call<T>, number: number): Outcome<T> | null;
  cancel(call: Call<unknown>): void;
}

export interface Session {
  query(request: string): string;
  /** For a query that opens the store. */
  queryInBackground(request: string): Call<string>;
  /** For a command that opens and closes nothing. */
  command(request: string): Call<string>;
  commandInBackground(request: string): Call<string>;
  generator(name: string): Call<Issuer>;
}

export interface Forms {
  text: string;
  integer: bigint;
  uuid: string;
}

/** One without a key must get no argument at all. */
export type Attempt<T> = (key?: string) => T | undefined;

export interface Issuer {
  tryText: Attempt<string>;
  tryInteger: Attempt<bigint>;
  tryUuid: Attempt<string>;
  batch<F extends keyof Forms>(form: F, count: number, key: string | undefined): Call<Forms[F][]>;
  query(request: string): string;
}
