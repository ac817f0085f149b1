import { createGap } from '../../../collector/model/notes.ts';

/** Plays each step in turn. A number is a pause. */
export const steps =
  (...all) =>
  (tap) =>
    all.forEach((step) => (typeof step === 'number' ? tap.wait(step) : step(tap)));
export const calls =
  (...details) =>
  (tap) =>
    tap.exchange(...details);
export const lose = (tap) => tap.capture.note(createGap(tap.now, 'overflow', 1, 'One call was dropped.'));
