/** A relayed call waits about this long for a core that the worker holds. */
const TURN_MS = 0.4;
/** A job that waited longer shows a backlog or a busy machine, where each pause would cost a whole time slice. */
const PROMPT_MS = 10;
const PAUSE_MS = 0.01;

const neverSignalled = new Int32Array(new SharedArrayBuffer(4));

/**
 * Returns a function to call often during a job. It pauses now and then, which lets the relay in on a shared core.
 * A lower priority would do that too, but starves the worker whenever other programs are busy.
 */
export function givingWay(sentAt: number): () => void {
  let turnStart = performance.now();
  let prompt = true;
  return () => {
    if (!prompt || performance.now() - turnStart < TURN_MS) return;
    prompt = Date.now() - sentAt < PROMPT_MS;
    if (prompt) Atomics.wait(neverSignalled, 0, 0, PAUSE_MS);
    turnStart = performance.now();
  };
}
