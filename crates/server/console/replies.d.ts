// The server's replies, as far as the page uses them. /openapi.json describes them in full.

/** A JSON number, kept as it was written so that 64 bits stay exact. */
export type Digits = string;

export interface Run {
  name: string;
  role: string;
  binary: string;
}

export interface Reading {
  id: string;
  generator?: string;
  layout: string;
  unix_ms: Digits | null;
  time: string | null;
  date?: string;
  zone?: string;
  fields: Record<string, string>;
  flags?: string[];
  bits: Run[];
  also?: Reading[];
}

export type Decoded =
  | Reading
  | { id: string; candidates: Reading[]; flags?: string[]; mistyped?: string };

export interface Routed {
  shard?: Digits;
  database?: Digits;
  table?: Digits;
  database_name?: string;
  table_name?: string;
}

export interface PublicIds {
  ids: string[];
  public_ids: string[];
}

export interface Health {
  can_issue: boolean;
  reserves_on_demand: boolean;
  trouble: string | null;
  pause: string | null;
  store_moved: boolean;
  node: Digits | null;
  open_keys: Digits | null;
  reserved_ids: Digits | null;
  reserved_for_ms: Digits | null;
  exhausted_in_ms: Digits | null;
  period_ends_in_ms: Digits | null;
  clock_steps: Digits;
  order_breaks: Digits;
  store_alarms: Digits;
}

export interface ShardPlan {
  count: string | null;
  interleave: boolean;
}

export interface Generator {
  name: string;
  kind: string;
  integers: boolean;
  takes_key: boolean;
  per_key: boolean;
  shards: ShardPlan | null;
  open: boolean;
  ids_issued: Digits;
  health: Health | null;
}

export interface Server {
  version: string;
  started: string;
  uptime_ms: Digits;
  ready: boolean;
  reload_failed: boolean;
  restricted: boolean;
  generators: Generator[];
}

export interface Holder {
  generator: string;
  node: Digits | null;
  host: string;
  pid: Digits;
}

export interface Report {
  name: string;
  kind: string;
  holders: Holder[];
  layout?: string;
  template?: string;
  node_ids?: Digits;
  free_node_ids?: Digits;
  end?: string;
  period?: string;
  remaining?: Digits;
}

export interface Status {
  store: {
    location: string;
    id: string | null;
    durability: string;
    pause: string | null;
    moved_to: string | null;
    failover: string;
  };
  generators: Report[];
  findings: string[];
}
