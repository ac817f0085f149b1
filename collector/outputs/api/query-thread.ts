import { parentPort, workerData } from 'node:worker_threads';
import { CaptureFile } from './capture-file.ts';
import type { SiteSettings } from './dashboard.ts';
import { failureOf } from './parameters.ts';
import { QUERIES } from './queries.ts';
import type { Answer, Question } from './query-lane.ts';

const capture = await CaptureFile.open(workerData as SiteSettings);

function answer({ path, parameters }: Question): Answer {
  try {
    return { json: JSON.stringify(QUERIES[path].answer(capture.reader(), parameters)) };
  } catch (error) {
    return failureOf(error);
  }
}

parentPort?.on('message', (question: Question) => parentPort?.postMessage(answer(question)));
