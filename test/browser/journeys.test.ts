import { afterAll, beforeAll, describe, test } from 'vitest';
import { JOURNEYS } from '../../cypress/journeys/index.ts';
import { startStage } from '../../cypress/stage/stage.ts';
import { eventually, noBrowser, openPage } from './browser.ts';

describe.skipIf(noBrowser)('the journeys, through Playwright', () => {
  let stage;
  beforeAll(async () => (stage = await startStage()));
  afterAll(() => stage.close());

  test.for(Object.keys(JOURNEYS))('%s', async (title) => {
    const { page, visit, all } = await openPage(stage.link);
    const actions = {
      visit,
      reload: () => page.reload(),
      click: (target, text) => all(target, text).first().click(),
      type: (target, text) =>
        all(target)
          .clear()
          .then(() => all(target).pressSequentially(text)),
      press: (key) => page.keyboard.press(key),
      sees: (target, text) => eventually(all(target, text).first()).toBeVisible(),
      counts: (target, count) => eventually(all(target)).toHaveCount(count),
      seesInUrl: (text) => eventually(page).toHaveURL(({ href }) => href.includes(text)),
      cue: (name, text = '') => stage.cue(name, text),
    };
    const steps = [];
    const queued = Object.entries(actions).map(([name, act]) => [name, (...given) => steps.push(() => act(...given))]);
    JOURNEYS[title](Object.fromEntries(queued));
    for (const step of steps) await step();
  });
});
