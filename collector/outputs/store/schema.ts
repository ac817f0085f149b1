/** Marks the file as ours: "A2AD". */
export const APPLICATION_ID = 0x41324144;
export const FORMAT_VERSION = 1;

/** The index and retention work on buckets of 64 neighbouring owners. */
export const BUCKET_SIZE = 64;
/** A bucket is indexed in instalments. Each is a row of `search` and of `words`, numbered `bucket * BUCKET_SPAN + instalment`. */
export const BUCKET_SPAN = 2 ** 20;

export function bucketOf(owner: number): number {
  return Math.floor(owner / BUCKET_SIZE);
}

/**
 * Every B-tree that a tap writes to grows at its end. One on a random id would dirty a page for each call, so ids are
 * found through `search`, like the values of facets.
 */
export const SCHEMA = `
  CREATE TABLE store (
    id INTEGER NOT NULL,              -- random; tells this database's records from another's
    fingerprint_key BLOB NOT NULL,
    last_id INTEGER NOT NULL,         -- outlives the newest record, so that no id is given twice
    indexed_id INTEGER NOT NULL       -- later records are not yet in search, words, buckets and facets
  );

  CREATE TABLE records (
    id INTEGER PRIMARY KEY,
    owner INTEGER NOT NULL,           -- intentKey, else exchange, else id
    exchange INTEGER,
    time INTEGER NOT NULL,
    duration_ms REAL,
    origin INTEGER,                   -- on a copy: the database that captured it, and its id there
    origin_id INTEGER,
    payload_bytes INTEGER,            -- see record-row.ts
    line TEXT NOT NULL,
    identity_header TEXT,
    raw BLOB,
    raw_end BLOB
  );
  CREATE INDEX records_by_owner ON records (owner);
  CREATE INDEX records_by_exchange ON records (exchange) WHERE exchange <> owner;
  CREATE INDEX records_by_origin ON records (origin, origin_id) WHERE origin IS NOT NULL;

  CREATE TABLE intents (
    key INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    state TEXT NOT NULL,
    duration_ms REAL NOT NULL,
    from_agent TEXT,
    to_agent TEXT,
    severity TEXT,                    -- of its worst finding
    summary TEXT NOT NULL
  );
  CREATE INDEX intents_with_findings ON intents (key) WHERE severity IS NOT NULL;

  CREATE TABLE merges (               -- intents that turned out to be part of another
    from_key INTEGER PRIMARY KEY,
    to_key INTEGER NOT NULL,
    at_id INTEGER NOT NULL            -- the first record written with or after the merge
  );
  CREATE INDEX merges_by_target ON merges (to_key);
  CREATE INDEX merges_by_record ON merges (at_id);

  CREATE TABLE copied_intents (       -- which intent here continues an intent of another database
    origin INTEGER NOT NULL,
    origin_key INTEGER NOT NULL,
    key INTEGER NOT NULL,
    PRIMARY KEY (origin, origin_key)
  ) WITHOUT ROWID;
  CREATE INDEX copied_intents_by_key ON copied_intents (key);

  CREATE TABLE twins (                -- one call, copied from the caller's sidecar and from the callee's
    outbound_key INTEGER PRIMARY KEY,
    inbound_key INTEGER NOT NULL
  );
  CREATE INDEX twins_by_inbound ON twins (inbound_key);

  CREATE TABLE marks (                -- how far the hub has come with each source, and which files were imported
    name TEXT PRIMARY KEY,
    value INTEGER NOT NULL
  ) WITHOUT ROWID;

  CREATE TABLE buckets (
    bucket INTEGER PRIMARY KEY,
    instalments INTEGER NOT NULL,
    first_id INTEGER NOT NULL,
    last_id INTEGER NOT NULL,
    min_time INTEGER NOT NULL,
    max_time INTEGER NOT NULL,
    max_duration_ms REAL NOT NULL,
    bytes INTEGER NOT NULL
  );
  CREATE INDEX buckets_by_activity ON buckets (last_id);

  CREATE TABLE facets (               -- the values seen of each facet, so that a pattern can be expanded
    field TEXT NOT NULL,
    value TEXT NOT NULL,
    last_bucket INTEGER NOT NULL,
    PRIMARY KEY (field, value)
  ) WITHOUT ROWID;
  CREATE INDEX facets_by_bucket ON facets (last_bucket);

  CREATE TABLE words (
    id INTEGER PRIMARY KEY,
    bits BLOB NOT NULL                -- see word-filter.ts
  );

  CREATE VIRTUAL TABLE search USING fts5 (terms, content = '', contentless_delete = 1, detail = none, tokenize = ascii);
  INSERT INTO search (search, rank) VALUES ('automerge', 16), ('crisismerge', 32), ('deletemerge', 30);
`;
