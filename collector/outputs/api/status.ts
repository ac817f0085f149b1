import { parseFilter } from '../../filter/index.ts';
import { messageOf } from '../../model/errors.ts';
import type { CaptureFile } from './capture-file.ts';
import type { Site } from './dashboard.ts';
import type { Status } from './types.ts';

const GAPS = parseFilter('type:gap');

/** Returns a function that tells how things stand, and reads only the gaps that are new since it last did. */
export function watchStatus(site: Site, file: CaptureFile): () => Status {
  let seen = { capture: '', cursor: 0, dropped: 0 };
  return () => {
    let problem = site.writeProblem;
    try {
      const reader = file.reader();
      const capture = String(reader.database.id());
      const cursor = reader.lastId();
      const before = seen.capture === capture ? seen : { cursor: 0, dropped: 0 };
      let { dropped } = before;
      for (const { record } of reader.eachRecord({ filter: GAPS, after: before.cursor, before: cursor + 1 })) {
        dropped += record.dropped ?? 0;
      }
      seen = { capture, cursor, dropped };
    } catch (error) {
      problem ??= messageOf(error);
    }
    return { ...seen, problem, db: site.settings.db, routes: site.settings.routes, readOnly: site.readOnly };
  };
}
