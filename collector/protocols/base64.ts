const CHUNK_LENGTH = 16_384;
const STRAY = /[^\w+/-]/;

const decoded = Buffer.allocUnsafeSlow(0.75 * CHUNK_LENGTH);

/** Node's decoder skips what is not base64, so only a chunk with nothing else gives all its bytes. */
function isWholeChunk(chunk: string): boolean {
  if (chunk.length !== CHUNK_LENGTH || Buffer.byteLength(chunk) !== CHUNK_LENGTH) return false;
  return decoded.write(chunk, 'base64') === decoded.length;
}

/** How many characters at the start are of either base64 alphabet. Decoding a file is several times quicker than a pattern. */
export function base64Length(text: string): number {
  let start = 0;
  while (isWholeChunk(text.slice(start, start + CHUNK_LENGTH))) start += CHUNK_LENGTH;
  const stray = text.slice(start).search(STRAY);
  return stray === -1 ? text.length : start + stray;
}
