import { createRecord, type Severity, type TrafficRecord } from './record.ts';

/** Tells the operator something about the debugger itself. `event` is a stable name to script against. */
export type Report = (level: Severity, event: string, message: string, details?: Record<string, unknown>) => void;

export function createGap(time: number, event: string, dropped: number, message: string): TrafficRecord {
  return Object.assign(createRecord('gap', time), { event, dropped, message });
}
