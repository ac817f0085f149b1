import { randomInt } from 'node:crypto';
import type { Scene } from './cast.ts';

const OPENING_PAUSE_MS = 150;
const PAUSE_MS = { min: 300, max: 1700 };
/** Callers that never get an answer must not pile up. */
const MAX_UNDER_WAY = 50;

/**
 * Plays scenes at uneven intervals, about one a second, until the returned function is called. The `opening` ones come
 * first and quickly, so that there is something to look at from the start.
 */
export function playScenes(opening: Scene[], scenes: Scene[], onError: (error: unknown) => void): () => void {
  const queue = [...opening];
  const deck = scenes.flatMap((scene) => Array<Scene>(scene.weight).fill(scene));
  let underWay = 0;
  let timer: NodeJS.Timeout | undefined;

  function playNext(): void {
    const scene = queue.shift() ?? deck[randomInt(deck.length)];
    if (scene && underWay < MAX_UNDER_WAY) {
      underWay += 1;
      void scene
        .play()
        // Stopping cuts the calls that are open, which is no failure.
        .catch((error: unknown) => timer && onError(error))
        .finally(() => (underWay -= 1));
    }
    timer = setTimeout(playNext, queue.length > 0 ? OPENING_PAUSE_MS : randomInt(PAUSE_MS.min, PAUSE_MS.max));
  }

  playNext();
  return () => {
    clearTimeout(timer);
    timer = undefined;
  };
}
