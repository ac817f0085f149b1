const MIB = 1024 * 1024;

/** Past a limit, decoding is refused and the record says so; the traffic still passes. */
export interface Limits {
  /** One body, stream event or gRPC message, before and after decompression. */
  bodyBytes: number;
  headerBytes: number;
  jsonDepth: number;
  /** All queues and half-read bodies together. */
  budgetBytes: number;
  /** Intents followed in memory; the least recently active is looked up in the store when it returns. */
  openIntents: number;
}

export const DEFAULT_LIMITS: Limits = {
  bodyBytes: 16 * MIB,
  headerBytes: 64 * 1024,
  jsonDepth: 200,
  budgetBytes: 64 * MIB,
  openIntents: 10_000,
};

export interface Retention {
  maxBytes: number;
  maxAgeMs?: number;
}

export const DEFAULT_RETENTION: Retention = { maxBytes: 1024 * MIB };
