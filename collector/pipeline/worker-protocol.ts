import type { Severity, TrafficRecord } from '../model/record.ts';
import type { LineSettings } from '../outputs/lines/formatter.ts';
import type { Counts } from '../outputs/metrics/tally.ts';
import type { EventBatch } from './event-batch.ts';
import type { CaptureSettings } from './settings.ts';

export interface WorkerSettings {
  capture: CaptureSettings;
  lines: LineSettings;
  metrics: boolean;
  /** Present when spans are exported. */
  otlp?: { url: string; payloads: boolean };
}

export interface Job {
  events: EventBatch;
  notes: TrafficRecord[];
  /** The time when the job was sent, so that a backlog does not look like silence to rules that wait. */
  tick?: number;
  /** When it was sent, if the worker had nothing else to do and traffic was too light to fill a batch. */
  quietAt?: number;
  last: boolean;
}

export type FromWorker =
  | { type: 'ready' }
  | { type: 'refused'; message: string; exitCode: number }
  | { type: 'report'; level: Severity; event: string; message: string }
  /** The oldest job is stored, and `output` is its printed lines. */
  | { type: 'done'; output: Uint8Array<ArrayBuffer>; lines: number; counts?: Counts; storeError?: string }
  | { type: 'closed' };
