import { createRecord, type Severity, type TrafficRecord } from './record.ts';

/** Tells the operator something about the debugger itself. `event` is a stable name to script against. */
export type Report = (level: Severity, event: string, message: string, details?: object) => void;

export function createGap(time: number, event: string, dropped: number, message: string): TrafficRecord {
  return Object.assign(createRecord('gap', time), { event, dropped, message });
}

/** A log is only printed, so it has no id. */
export function createLog(time: number, ...[level, event, message, details]: Parameters<Report>): TrafficRecord {
  return Object.assign(createRecord('log', time), { id: undefined, level, event, message }, details);
}
