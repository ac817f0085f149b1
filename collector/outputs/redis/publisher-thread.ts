import { parentPort, workerData } from 'node:worker_threads';
import { Publisher, type PublisherSettings } from './publisher.ts';

const stop = new AbortController();
parentPort?.once('message', () => stop.abort());
const publisher = new Publisher(workerData as PublisherSettings, (...note) => parentPort?.postMessage(note));
await publisher.run(stop.signal);
