/** A relayed call waits about this long for a core that the worker holds. */
const TURN_MS = 0.4;
/** A job that waited longer shows a backlog or a busy machine, where each pause would cost a whole time slice. */
const PROMPT_MS = 10;
const PAUSE_MS = 0.01;

const neverSignalled = new Int32Array(new SharedArrayBuffer(4));

/** When this thread's job was sent, for as long as it gives way. */
let sentAt: number | undefined;
let turnStart = 0;

/** Begins a job. Without a time, `giveWay` does nothing during it. */
export function beginJob(quietAt: number | undefined): void {
  sentAt = quietAt;
  turnStart = performance.now();
}

/** Whether the present job has time to spare for the relay's sake. */
export function isGivingWay(): boolean {
  return sentAt !== undefined;
}

/**
 * Call it often during a job. It pauses now and then, which lets the relay in on a shared core. A lower priority would
 * do that too, but starves the worker whenever other programs are busy.
 */
export function giveWay(): void {
  if (sentAt === undefined || performance.now() - turnStart < TURN_MS) return;
  if (Date.now() - sentAt < PROMPT_MS) Atomics.wait(neverSignalled, 0, 0, PAUSE_MS);
  else sentAt = undefined;
  turnStart = performance.now();
}
