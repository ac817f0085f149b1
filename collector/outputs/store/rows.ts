import type { IntentSummary } from '../../model/intent.ts';
import type { Database } from './database.ts';
import { BUCKET_SIZE } from './schema.ts';

export function readIntent(database: Database, key: number): IntentSummary | undefined {
  const [summary] = database.column<string>('SELECT summary FROM intents WHERE key = ?', key);
  return summary === undefined ? undefined : (JSON.parse(summary) as IntentSummary);
}

/** The key that an intent has now, after any merge. */
export function currentKey(database: Database, key: number): number {
  return database.number('SELECT to_key FROM merges WHERE from_key = ?', key) || key;
}

/** The first and last owner of a bucket. */
export function ownersOf(bucket: number): [number, number] {
  return [bucket * BUCKET_SIZE, (bucket + 1) * BUCKET_SIZE - 1];
}
