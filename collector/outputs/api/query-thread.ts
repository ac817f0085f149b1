import { parentPort, workerData } from 'node:worker_threads';
import { CaptureFile } from './capture-file.ts';
import type { SiteSettings } from './dashboard.ts';
import { failureOf } from './parameters.ts';
import { QUERIES } from './queries.ts';
import type { Answer, Question } from './query-desk.ts';

const site = workerData as SiteSettings;
const capture = await CaptureFile.open(site);

async function answer({ path, parameters }: Question): Promise<Answer> {
  try {
    return { path, json: JSON.stringify(await QUERIES[path].answer(capture.reader(), parameters, site)) };
  } catch (error) {
    return { path, ...failureOf(error) };
  }
}

parentPort?.on('message', (question: Question) => void answer(question).then((it) => parentPort?.postMessage(it)));
