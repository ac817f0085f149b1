import { codeOf } from '../model/errors.ts';
import { printable } from '../model/printable.ts';

const WRITE_BYTES = 64 * 1024;
const WRITE_EVERY_MS = 50;

/** For a command with more to do than print: it goes on when stdout fails. A reader that has left is no failure. */
export function outliveReader(): void {
  // Each further write fails in the same way.
  process.stdout.on('error', () => undefined);
  process.stdout.once('error', (error: Error) => {
    if (codeOf(error) === 'EPIPE') return;
    process.stderr.write(`Cannot write the output: ${error.message}\n`);
    process.exitCode = 1;
  });
}

/** Writes to stdout at the pace of its reader. When that goes away, as `head` does, the command has done its job. */
export async function writeOut(pieces: Iterable<string>): Promise<void> {
  if (process.stdout.listenerCount('error') === 0) {
    outliveReader();
    process.stdout.on('error', () => process.exit());
  }
  let text = '';
  let writtenAt = performance.now();
  for (const piece of pieces) {
    text += piece;
    if (text.length < WRITE_BYTES && performance.now() - writtenAt < WRITE_EVERY_MS) continue;
    await write(text);
    [text, writtenAt] = ['', performance.now()];
  }
  if (text !== '') await write(text);
}

function write(text: string): Promise<unknown> {
  return new Promise((resolve) => process.stdout.write(text, resolve));
}

/** For a few lines without colours. */
export function writeLines(lines: readonly string[]): Promise<void> {
  return writeOut(lines.map((line) => `${printable(line)}\n`));
}
