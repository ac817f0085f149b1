import { randomUUID } from 'node:crypto';
import type { Batch, Entry } from '../collector/model/batch.ts';
import { createSummary, summarize } from '../collector/model/intent.ts';
import { createRecord, type Header, type RecordType, type TrafficRecord } from '../collector/model/record.ts';
import { StoreWriter } from '../collector/outputs/store/writer.ts';

const AGENTS = ['order', 'inventory', 'billing', 'shipping', 'support', 'pricing', 'fraud', 'search'];
const GOODS = [
  'bolts',
  'lamps',
  'chairs',
  'cables',
  'valves',
  'pumps',
  'tiles',
  'frames',
  'crates',
  'filters',
  'belts',
];
const PLACES = ['Rotterdam', 'Chicago', 'Nairobi', 'Lima', 'Osaka', 'Perth', 'Leeds'];
const CALLS_PER_BATCH = 100;
const SLOW = {
  code: 'slow-answer',
  severity: 'warning',
  message: 'The answer took 3 s.',
  hint: 'Look at the agent.',
} as const;

const pick = (values: string[], index: number): string => values[index % values.length] ?? '';

/**
 * One JSON-RPC call as the tap would hand it to the store: two records of about 0.9 kB, their bodies and an intent.
 * One call in 100 fails, one in 500 is slow, one in 5,000 names 上海 and Zürich, and each has the SKU `SKU-<index>`.
 */
export function sampleCall(index: number, time: number, source = 'bench'): Entry[] {
  const [taskId, contextId, messageId] = [randomUUID(), randomUUID(), randomUUID()];
  const caller = `agent://acme.example/${pick(AGENTS, index)}`;
  const callee = `agent://acme.example/${pick(AGENTS, index + 1 + (index % 3))}`;
  const place = index % 5000 === 17 ? '上海浦东 by way of Zürich' : pick(PLACES, index);
  const failed = index % 100 === 7;
  const slow = index % 500 === 11;
  const question = `Please reserve ${index % 90} ${pick(GOODS, index)} for the warehouse in ${place} and confirm the date.`;
  const answer = failed ? 'The item is out of stock.' : `Reserved ${index % 90} ${pick(GOODS, index)} for ${place}.`;
  const intent = createSummary(taskId, new Date(time).toISOString());
  const exchange = { id: 0 };

  const entry = (type: RecordType, payload: unknown, headers: Header[], own: Partial<TrafficRecord>): Entry => {
    const raw = Buffer.from(
      JSON.stringify({ jsonrpc: '2.0', id: index, [type === 'request' ? 'params' : 'result']: payload }),
    );
    headers.push(['Content-Type', 'application/json'], ['Content-Length', String(raw.length)]);
    const record = Object.assign(
      createRecord(type, time + (own.durationMs ?? 0)),
      {
        source,
        protocol: 'a2a',
        version: '1.0',
        transport: 'jsonrpc',
        method: 'SendMessage',
        intentId: taskId,
        direction: 'inbound',
        payload,
        size: raw.length,
        http:
          type === 'request' ? { version: '1.1', method: 'POST', path: '/a2a', headers } : { version: '1.1', headers },
      } satisfies Partial<TrafficRecord>,
      own,
    );
    summarize(intent, record);
    return { record, exchange, intent, raw };
  };

  const message = { messageId, role: 'ROLE_USER', parts: [{ text: question }, { data: { sku: `SKU-${index}` } }] };
  const status = { state: failed ? 'TASK_STATE_FAILED' : 'TASK_STATE_COMPLETED', timestamp: intent.time };
  const task = { id: taskId, contextId, status, artifacts: [{ artifactId: 'result', parts: [{ text: answer }] }] };
  return [
    entry(
      'request',
      { message },
      [
        ['Host', 'localhost:8080'],
        ['A2A-Version', '1.0'],
      ],
      {
        messageId,
        from: caller,
        to: callee,
        state: 'submitted',
        text: question,
        upstream: 'http://localhost:9000',
        client: `127.0.0.1:${40_000 + (index % 64)}`,
      },
    ),
    entry('response', { task }, [['Connection', 'keep-alive']], {
      contextId,
      from: callee,
      to: caller,
      state: failed ? 'failed' : 'completed',
      status: 200,
      durationMs: slow ? 3000 : 1 + (index % 40),
      text: answer,
      findings: slow ? [SLOW] : [],
    }),
  ];
}

/** Calls numbered from `first`, 5 ms apart. */
export function sampleBatch(first: number, calls: number, startTime: number, source?: string): Batch {
  const entries = Array.from({ length: calls }, (_, offset) =>
    sampleCall(first + offset, startTime + (first + offset) * 5, source),
  );
  return { entries: entries.flat(), joins: [] };
}

/** Writes a database of about this many records, the last of them from just now. */
export function fillDatabase(file: string, records: number, source?: string): void {
  const writer = new StoreWriter(file, { maxBytes: Infinity });
  const startTime = Date.now() - (records / 2) * 5;
  for (let call = 0; call < records / 2; call += CALLS_PER_BATCH) {
    const { error } = writer.append(sampleBatch(call, CALLS_PER_BATCH, startTime, source));
    if (error) throw error;
  }
  writer.close();
}
