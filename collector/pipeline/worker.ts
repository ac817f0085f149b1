import { parentPort, workerData, type MessagePort } from 'node:worker_threads';
import { UserError } from '../model/errors.ts';
import type { Report } from '../model/notes.ts';
import { beginJob, giveWay } from '../outputs/give-way.ts';
import { LineFormatter } from '../outputs/lines/formatter.ts';
import { Tally } from '../outputs/metrics/tally.ts';
import type { OtlpSink } from '../outputs/otlp/sink.ts';
import { Capture } from './capture.ts';
import { unpackEvents } from './event-batch.ts';
import type { FromWorker, Job, WorkerSettings } from './worker-protocol.ts';

const port = parentPort as MessagePort;
const settings = workerData as WorkerSettings;

function send(message: FromWorker, transfer: ArrayBuffer[] = []): void {
  port.postMessage(message, transfer);
}

const report: Report = (level, event, message) => send({ type: 'report', level, event, message });

async function openOtlp(): Promise<OtlpSink | undefined> {
  if (!settings.otlp) return undefined;
  const { createOtlpSink } = await import('../outputs/otlp/sink.ts');
  const { source } = settings.capture;
  return createOtlpSink({ ...settings.otlp, source, report: (level, message) => report(level, 'otlp', message) });
}

async function serve(): Promise<void> {
  const formatter = new LineFormatter(settings.lines);
  const capture = new Capture(settings.capture, report);
  const tally = settings.metrics ? new Tally() : undefined;
  const otlp = await openOtlp();

  function commit(): void {
    const { entries, lines, error } = capture.flush();
    const { bytes: output, count } = formatter.formatBatch(entries, lines);
    otlp?.write(entries);
    tally?.add(entries);
    send({ type: 'done', output, lines: count, counts: tally?.drain(), storeError: error?.message }, [output.buffer]);
  }

  async function close(): Promise<void> {
    capture.close();
    await otlp?.close();
    send({ type: 'closed' });
  }

  port.on('message', ({ events, notes, tick, quietAt, last }: Job) => {
    beginJob(quietAt);
    unpackEvents(events, (event) => {
      capture.accept(event);
      giveWay();
    });
    for (const note of notes) capture.note(note);
    if (tick !== undefined) capture.tick(tick);
    commit();
    if (last) void close();
  });
  send({ type: 'ready' });
}

try {
  await serve();
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  send({ type: 'refused', message: error.message, exitCode: error.exitCode });
}
