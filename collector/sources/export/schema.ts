import { z } from 'zod';
import type { IntentSummary } from '../../model/intent.ts';
import type { TrafficRecord } from '../../model/record.ts';
import { STATES, type State } from '../../model/states.ts';

/** Every field that is read anywhere has its type checked here, so that a line from outside cannot trip a reader. */
type Shape<Fields> = Record<keyof Fields, z.ZodType>;

const text = z.string().optional();
const amount = z.number().optional();
const flag = z.literal(true).optional();
const serial = z.int().positive();
const time = z.iso.datetime({ precision: 3 });
const severity = z.enum(['error', 'warning', 'info']);
const state = z.enum(Object.keys(STATES) as State[]);
const signature = z.enum(['valid', 'invalid', 'unchecked', 'absent']);
const headers = z.array(z.tuple([z.string(), z.string()]));

const common = {
  time,
  source: text,
  protocol: z.enum(['envelope', 'a2a', 'mcp', 'other']).optional(),
  version: text,
  transport: z.enum(['http', 'jsonrpc', 'rest', 'grpc']).optional(),
  method: text,
  contextId: text,
  messageId: text,
  from: text,
  to: text,
  direction: z.enum(['inbound', 'outbound']).optional(),
  upstream: text,
  error: z.object({ code: amount, reason: text, message: z.string() }).optional(),
  findings: z.array(z.object({ code: z.string(), severity, message: z.string(), hint: z.string() })),
  replayOf: text,
  during: text,
};

export const RECORD = z.object({
  ...common,
  type: z.enum(['request', 'response', 'event', 'control', 'finding', 'gap', 'replay', 'log']),
  id: serial,
  exchange: serial.optional(),
  intentId: text,
  intentKey: serial.optional(),
  side: z.enum(['client', 'server']).optional(),
  state: state.optional(),
  status: amount,
  durationMs: amount,
  ended: z.enum(['client-closed', 'server-closed', 'upstream-down', 'capture-ended']).optional(),
  payload: z.unknown().optional(),
  text,
  unreadable: text,
  signature: signature.optional(),
  identity: z
    .object({
      agentId: z.string(),
      capabilityHash: z.string(),
      trustLevel: z.number(),
      issuedAt: text,
      expiresAt: text,
      form: z.enum(['protobuf', 'json']),
      signature,
    })
    .optional(),
  envelope: z
    .object({
      expiresAt: text,
      metadata: z.record(z.string(), z.string()),
      layout: z
        .object({
          nonce: z.enum(['own', 'announced', 'derived']),
          tag: z.enum(['appended', 'detached', 'both']),
          bound: z.boolean(),
        })
        .optional(),
    })
    .optional(),
  client: text,
  http: z.object({ version: z.string(), method: text, path: text, headers, trailers: headers.optional() }).optional(),
  size: amount,
  cut: flag,
  masked: flag,
  changed: text,
  dropped: amount,
  event: text,
  level: severity.optional(),
  message: text,
  of: text,
  same: z.boolean().optional(),
  diff: z.array(z.object({ path: z.string() })).optional(),
  truncated: flag,
  raw: text,
} satisfies Shape<TrafficRecord & { raw: string }>);

export const INTENT = z.object({
  ...common,
  intentKey: serial,
  intentId: z.string(),
  state,
  durationMs: z.number(),
  preview: text,
  records: z.int().nonnegative(),
  incomplete: flag,
  traceId: text,
  references: z.array(z.string()).optional(),
} satisfies Shape<IntentSummary>);

export const MERGE = z.object({ fromKey: serial, toKey: serial });
export const HEADER = z.object({ format: z.literal('a2a-debugger'), version: serial, origin: serial });
export const END = z.object({ records: z.int().nonnegative() });
