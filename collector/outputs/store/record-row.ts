/**
 * A body is mostly its payload. Where the line has that byte for byte, the row keeps only what stood around it: `raw`
 * before, and `raw_end` after.
 */
import type { Entry } from '../../model/batch.ts';

/** In such a line, only strings and numbers come before it. */
const PAYLOAD_KEY = ',"payload":';
/** SQLite would count characters through all of a text. */
const LINE_BYTES = 'CAST(line AS BLOB)';
const KEY_AT = `instr(${LINE_BYTES}, CAST('${PAYLOAD_KEY}' AS BLOB))`;

/** SQL for a record's body as it was sent. */
export const RAW = `iif(payload_bytes IS NULL, raw,
  CAST(raw || substr(${LINE_BYTES}, ${KEY_AT} + ${PAYLOAD_KEY.length}, payload_bytes) || raw_end AS BLOB))`;

interface RawColumns {
  payloadBytes?: number;
  raw?: Uint8Array;
  rawEnd?: Uint8Array;
}

export function rawColumns({ raw, payloadJson }: Entry): RawColumns {
  if (!raw || !payloadJson) return { raw };
  const { buffer, byteOffset } = raw;
  const start = payloadJson.byteOffset - byteOffset;
  const end = start + payloadJson.length;
  // Small buffers share their memory, so the offsets must fit too.
  if (payloadJson.buffer !== buffer || start < 0 || end > raw.length) return { raw };
  // `subarray` would ask for the buffer again, which is a call into C++.
  return {
    payloadBytes: payloadJson.length,
    raw: new Uint8Array(buffer, byteOffset, start),
    rawEnd: new Uint8Array(buffer, byteOffset + end, raw.length - end),
  };
}

/** SQL for a line with its ids changed by `edit`. SQLite's JSON functions would take the spaces out of a payload. */
export function editedLine(edit: (json: string) => string): string {
  const start = edit(`substr(${LINE_BYTES}, 1, ${KEY_AT} - 1) || '}'`);
  return `iif(payload_bytes IS NULL, ${edit('line')}, rtrim(${start}, '}') || substr(${LINE_BYTES}, ${KEY_AT}))`;
}
