import { parentPort, workerData } from 'node:worker_threads';
import { IDLE, type CheckpointSettings } from './checkpointer.ts';
import { Database } from './database.ts';

const { file, state } = workerData as CheckpointSettings;

function rest(): void {
  Atomics.store(state, 0, IDLE);
  Atomics.notify(state, 0);
}

parentPort?.on('message', () => {
  try {
    Database.checkpoint(file);
  } catch {
    // The writer meets the same fault, and reports it.
  }
  rest();
});
rest();
