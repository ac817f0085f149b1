import { expect, test } from 'vitest';
import { assemble } from '../../collector/intents/assemble.ts';
import { openCapture } from '../support/capture.ts';
import { artifact, chunk, message, openStream, poll, send, status, subscribe, task, update } from './traffic.ts';

const working = { task: task('working') };
const more = (text) => chunk(text, { append: true });

test.each([
  [
    'a chunk without append replaces',
    (tap) => openStream(tap).emit(working, chunk('a long draft'), chunk('a'), more('bc')),
  ],
  [
    'two streams of one task count each chunk once',
    (tap) => {
      const first = openStream(tap).emit(working, chunk('a'));
      const second = subscribe(tap).emit({ task: task('working', { artifacts: [artifact('a')] }) });
      first.emit(more('b'));
      second.emit(more('b'), more('c'));
      first.emit(more('c'));
    },
  ],
  [
    'a stale poll takes nothing back',
    (tap) => {
      const stream = openStream(tap).emit(working, chunk('a'), more('b'));
      poll(tap, 'working', { artifacts: [artifact('a')] });
      stream.emit(more('c'));
    },
  ],
  [
    'a subscription goes on where a broken stream stopped',
    (tap) => {
      openStream(tap).emit(working, chunk('a'), more('b')).end({ outcome: 'client-closed' });
      subscribe(tap).emit(more('c'));
    },
  ],
  [
    'a snapshot is never appended, and one without artifacts erases nothing',
    (tap) => {
      openStream(tap).emit(working, chunk('a'), more('bc'), update('completed')).end();
      poll(tap, 'completed', { artifacts: [artifact('abc')] });
      poll(tap, 'completed');
    },
  ],
])('%s', async (_, play) => {
  const tap = openCapture();
  play(tap);
  expect(assemble(tap.records()).text).toBe('abc');
});

test('each message is listed once, and without artifacts the text is the last thing the agent said', async () => {
  const tap = openCapture();
  const question = message({ messageId: 'q', role: 'ROLE_AGENT', parts: [{ text: 'Which city?' }] });
  const asking = { status: status('input-required', { message: question }), history: [message(), question] };
  send(tap, 'input-required', asking);
  poll(tap, 'input-required', asking);
  expect(assemble(tap.records())).toEqual({ messages: [message(), question], artifacts: [], text: 'Which city?' });
});
