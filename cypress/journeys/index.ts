import { BROWSING } from './browsing.ts';
import type { Journeys } from './driver.ts';
import { REPLAYING } from './replaying.ts';

export const JOURNEYS: Journeys = { ...BROWSING, ...REPLAYING };
