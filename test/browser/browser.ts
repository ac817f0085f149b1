import { chromium, expect } from '@playwright/test';
import { afterAll, afterEach } from 'vitest';
import { selectorOf } from '../../cypress/journeys/driver.ts';
import { findProgram, missing } from '../support/programs.ts';

const WAIT_MS = 20_000;
const executablePath = process.env.CHROMIUM ?? findProgram('chromium', 'chromium-browser', 'google-chrome');
let launching;
const opened = [];

export const noBrowser = missing(executablePath, 'Chromium');
/** Playwright's own `expect`, which waits. */
export const eventually = expect.configure({ timeout: WAIT_MS });

afterEach(async () => {
  const pages = opened.splice(0);
  for (const { context } of pages) await context.close();
  expect(pages.flatMap(({ faults }) => faults)).toEqual([]);
});
afterAll(async () => (await launching)?.close());

/** A page in a new profile. A script error, a breach of the CSP or a request to another origin fails its test. */
export async function openPage(link, options = {}) {
  const browser = await (launching ??= chromium.launch({ executablePath }));
  const { origin, hash } = new URL(link);
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  const page = await context.newPage();
  const faults = [];
  opened.push({ context, faults });
  page.setDefaultTimeout(WAIT_MS);
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('dialog', (dialog) => faults.push(`a dialog: ${dialog.message()}`));
  page.on('console', (line) => line.text().includes('Content Security Policy') && faults.push(line.text()));
  page.on('request', (sent) => new URL(sent.url()).origin !== origin && faults.push(`a request to ${sent.url()}`));
  return {
    page,
    faults,
    visit: (path, as) => page.goto(origin + path + (as ? '' : hash)),
    // A pattern, since Playwright would match a string in any case and Cypress does not.
    all: (target, text) =>
      page.locator(selectorOf(target), { hasText: text && new RegExp(text.replace(/\W/g, '\\$&')) }),
  };
}
