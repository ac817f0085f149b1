import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { addAbortSignal, pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { codeOf, messageOf, UserError } from '../model/errors.ts';
import { isPacketCapture } from './packets/import.ts';

const CHUNK_BYTES = 512 * 1024;
const TELLING_BYTES = 24;
const GZIP = Buffer.from([0x1f, 0x8b]);

export const KNOWN_FORMATS = "an a2a-debugger export, a tap's JSON lines, HAR 1.2, pcap or pcapng";

const READ_FAULTS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'this user may not read it',
  Z_BUF_ERROR: 'its gzip data breaks off',
  Z_DATA_ERROR: 'its gzip data is damaged',
};

export interface Input {
  format: 'lines' | 'har' | 'packets';
  chunks: AsyncIterable<Buffer>;
  /** Of the bytes read so far. */
  digest(): string;
}

/** Opens a file, or stdin for `-`, undoes gzip, and tells the format by the first bytes. `end` ends it early. */
export async function openInput(file: string, end?: AbortSignal): Promise<Input> {
  const name = file === '-' ? 'the input' : file;
  const source = file === '-' ? process.stdin : createReadStream(file, { highWaterMark: CHUNK_BYTES });
  let { start, chunks } = await peek(explaining(end ? addAbortSignal(end, source) : source, name));
  if (start.subarray(0, GZIP.length).equals(GZIP)) {
    const inflated = pipeline(chunks, createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined);
    ({ start, chunks } = await peek(explaining(inflated, name)));
  }
  const hash = createHash('sha256');
  async function* hashed(): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      hash.update(chunk);
      yield chunk;
    }
  }
  const format = formatOf(start, name);
  // Lines are told from duplicates one by one.
  return { format, chunks: format === 'lines' ? chunks : hashed(), digest: () => hash.copy().digest('hex') };
}

function formatOf(start: Buffer, name: string): Input['format'] {
  if (start.length === 0) throw new UserError(`Nothing was imported: ${name} is empty.`);
  if (start.length >= 4 && isPacketCapture(start)) return 'packets';
  const text = start.toString('utf8', 0, 1024);
  if (text.startsWith('SQLite format'))
    throw new UserError(`${name} is a database. Open it with --db, or export from it.`);
  if (text.slice(0, TELLING_BYTES).includes('\0'))
    throw new UserError(`Nothing was imported: ${name} is not ${KNOWN_FORMATS}. Text must be UTF-8.`);
  return /^\s*\{\s*"log"\s*:/.test(text) ? 'har' : 'lines';
}

async function peek(input: AsyncGenerator<Buffer>): Promise<{ start: Buffer; chunks: AsyncGenerator<Buffer> }> {
  let start: Buffer = Buffer.alloc(0);
  while (start.length < TELLING_BYTES) {
    const next = await input.next();
    if (next.done) break;
    start = Buffer.concat([start, next.value]);
  }
  async function* chunks(): AsyncGenerator<Buffer> {
    yield start;
    yield* input;
  }
  return { start, chunks: chunks() };
}

async function* explaining(input: AsyncIterable<Buffer>, name: string): AsyncGenerator<Buffer> {
  try {
    yield* input;
  } catch (error) {
    if (codeOf(error) === 'ABORT_ERR') return;
    if (error instanceof UserError) throw error;
    throw new UserError(`Cannot read ${name}: ${READ_FAULTS[codeOf(error) ?? ''] ?? messageOf(error)}.`);
  }
}
