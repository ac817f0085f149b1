import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Cast, pick, type Scene } from './cast.ts';

const OPENING_SCENES = 3;
const OPENING_PAUSE_MS = 150;
const PAUSE_MS = { min: 300, max: 1700 };
/** Callers that never get an answer must not pile up. */
const MAX_UNDER_WAY = 50;

export interface Stage {
  tapped: (port: number) => number;
  signal: AbortSignal;
  onError: (error: unknown) => void;
}

/**
 * Plays the first few scenes of each cast in quick succession, so that there is something to look at from the start.
 * Then plays scenes at random, about one a second, until the signal makes it reject.
 */
export async function play(casts: Cast[], { tapped, signal, onError }: Stage): Promise<never> {
  const deck: Scene[] = [];
  let underWay = 0;
  const start = (scene: Scene): void => {
    if (underWay === MAX_UNDER_WAY) return;
    underWay += 1;
    void scene
      .play()
      .catch(onError)
      .finally(() => (underWay -= 1));
  };

  for (const cast of casts) {
    const scenes = await cast.scenes(tapped);
    deck.push(...scenes.flatMap((scene) => Array<Scene>(scene.weight).fill(scene)));
    for (const scene of scenes.slice(0, OPENING_SCENES)) {
      start(scene);
      await sleep(OPENING_PAUSE_MS, undefined, { signal });
    }
  }
  for (;;) {
    await sleep(randomInt(PAUSE_MS.min, PAUSE_MS.max), undefined, { signal });
    start(pick(deck));
  }
}
