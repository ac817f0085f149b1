// What only one driver can check: accessibility, hostile and huge content, the pointer, downloads and the clipboard.
import { readFileSync } from 'node:fs';
import axe from 'axe-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { sampleBatch } from '../../bench/store-filler.ts';
import { filtered } from '../../cypress/journeys/driver.ts';
import { startStage } from '../../cypress/stage/stage.ts';
import { sampleDatabase, sendMessage, startView, TOKEN, WITH_TOKEN } from '../api/api.ts';
import { freePort, startTap } from '../support/cli.ts';
import { eventually, noBrowser, openPage } from './browser.ts';

describe.skipIf(noBrowser)('with live agents', () => {
  let stage;
  const send = (...message) => fetch(`${stage.agentUrl}/a2a/jsonrpc`, sendMessage(...message));
  beforeAll(async () => (stage = await startStage()));
  afterAll(() => stage.close());

  test('every view passes axe in both themes, and fits 1280 px', async () => {
    for (const cue of ['sendExpiredEnvelope', 'failOrder']) await stage.cue(cue, 'AXE-1');
    const { page, visit, all } = await openPage(stage.link);
    async function audit(shown) {
      await eventually(shown.first()).toBeVisible();
      await page.evaluate(`globalThis.axe || (() => { ${axe.source} })(); 0`);
      for (const [colorScheme, options] of [
        ['light', {}],
        ['dark', { runOnly: ['color-contrast'] }],
      ]) {
        await page.emulateMedia({ colorScheme });
        const { violations } = await page.evaluate(
          (given) => globalThis.axe.run({ ...given, resultTypes: ['violations'] }),
          options,
        );
        expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme} ${id}: ${html}`))).toEqual(
          [],
        );
      }
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(1280);
    }
    const auditAfter = (target, text, shown) =>
      all(target, text)
        .first()
        .click()
        .then(() => audit(shown));

    await visit('/', 'stranger');
    await audit(all('sign-in'));
    await visit('/');
    await audit(all('row'));
    await auditAfter('filter', undefined, all('completion'));
    await page.keyboard.press('Escape');
    await auditAfter('row', 'inventory', all('payload'));
    await auditAfter('row', '→Warehouse agent', all('step', 'reserve_stock'));
    await auditAfter('tab-conversation', undefined, all('conversation'));
    await auditAfter('tab-chain', undefined, all('hop'));
    await auditAfter('edit', undefined, all('edit-payload'));
    await auditAfter('send', undefined, all('diff'));
    await auditAfter('view-agents', undefined, all('agent'));
    await auditAfter('agent', 'Warehouse', all('agent-panel', 'Skills'));
    await auditAfter('view-findings', undefined, all('finding-group'));
    await page.keyboard.press('?');
    await audit(page.getByRole('dialog'));
  });

  test('captured HTML, SVG and links stay text, and no linked file is fetched', async () => {
    const html = '<img src=x onerror=alert(1)><script>alert(2)</script>';
    const svg = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" onload="alert(3)"/>').toString('base64');
    const parts = [
      { text: `hostile ${html}` },
      { url: 'javascript:alert(4)', filename: html },
      { url: `${stage.agentUrl}/linked.png`, mediaType: 'image/png' },
      { raw: svg, mediaType: 'image/svg+xml' },
      { data: { [html]: html } },
    ];
    await send(parts, { contextId: html });
    const { page, visit, all } = await openPage(stage.link);
    await visit(filtered('hostile'));
    await all('row', html).click();
    for (const tab of ['payload', 'raw', 'context', 'conversation']) {
      await all(`tab-${tab}`).click();
      await eventually(all('panel')).toContainText(html);
      await eventually(page.locator('main :is(img, script, iframe, object, a:not([href^="/"]))')).toHaveCount(0);
    }
    await eventually(all('file', 'javascript:alert(4)')).toContainText('linked, not fetched');
  });

  test('a payload of 5 MB opens in part, is searched whole, and is edited by path', async () => {
    const view = await startView(sampleDatabaseWith5Mb());
    const { page, visit, all } = await openPage(view.link);
    await visit('/?intent=1');
    await all('payload-search').fill('needle');
    await eventually(all('payload')).toContainText('2 found');
    await eventually(page.locator('mark')).toHaveCount(2);
    await all('payload-search').clear();
    await eventually(all('payload')).toContainText('49,900 more');
    expect(await page.locator('*').count()).toBeLessThan(5000);
    await all('edit').click();
    await eventually(all('edit-paths')).toBeVisible();
    await eventually(all('edit-payload')).toHaveCount(0);
  });

  test('an intent is downloaded and copied as curl, and the token leaves the address bar', async () => {
    await send([{ text: "it's a $(quoted) text" }]);
    const { page, visit, all } = await openPage(stage.link, { permissions: ['clipboard-read', 'clipboard-write'] });
    await visit(filtered('quoted'));
    await all('row').click();
    expect(page.url()).not.toContain('token');
    await all('curl').click();
    await eventually(page.getByText('Copied')).toBeVisible();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(/curl [^]*\$\(quoted\)/);
    await all('download-intent').click();
    const [download] = await Promise.all([page.waitForEvent('download'), all('download-har').click()]);
    expect(JSON.parse(readFileSync(await download.path(), 'utf8')).log.entries).toHaveLength(1);
  });
});

function sampleDatabaseWith5Mb() {
  const { db, writer } = sampleDatabase(0);
  const batch = sampleBatch(0, 1, Date.now());
  const rows = Array.from({ length: 50_000 }, (_, row) => ({
    row,
    note: row === 49_000 ? 'needle' : '上海 '.repeat(6),
  }));
  batch.entries[0].record.payload = { rows, essay: `${'word '.repeat(500_000)}needle` };
  writer.append(batch);
  return db;
}

describe.skipIf(noBrowser)('with a stored capture', () => {
  test('the list pages back to the first intent, and follows only at the live end', async () => {
    const { db, add } = sampleDatabase(350);
    const { page, visit, all } = await openPage((await startView(db)).link);
    await visit('/');
    await eventually(async () => {
      await all('list').evaluate((list) => list.scrollTo(0, list.scrollHeight));
      expect(await all('list').getAttribute('aria-rowcount')).toBe('351');
    }).toPass({ intervals: [50] });
    expect(await all('row').count()).toBeLessThan(40);
    add(5);
    await eventually(all('waiting')).toHaveText('5 new');
    await eventually(all('list')).toHaveAttribute('aria-rowcount', '351');
    await page.keyboard.press('g');
    await eventually(all('list')).toHaveAttribute('aria-rowcount', '356');
  });

  test('dragging across a chart selects a range, and --read-only turns replay off', async () => {
    const { page, visit, all } = await openPage((await startView(sampleDatabase(10).db, ['--read-only'])).link);
    await visit('/');
    async function drag(from, to) {
      const { x, y, width } = await all('chart').first().boundingBox();
      await page.mouse.move(x + from * width, y + 10);
      await page.mouse.down();
      await page.mouse.move(x + to * width, y + 10, { steps: 3 });
      await page.mouse.up();
    }
    await eventually(all('row')).toHaveCount(10);
    await drag(0.9, 0.99);
    await eventually(page.getByText('No intents match')).toBeVisible();
    await drag(0.99, 0.01);
    await eventually(all('row')).toHaveCount(10);
    await eventually(all('range')).toBeVisible();
    await all('row').first().click();
    await eventually(all('replay')).toBeDisabled();
  });

  test('an empty tap says where to send traffic, once the token is pasted, and the theme is remembered', async () => {
    const tap = await startTap([await freePort()], ['--ui', '0'], WITH_TOKEN);
    const { page, visit } = await openPage(tap.ready.ui);
    await visit('/');
    await page.getByLabel('The URL or the token').fill(TOKEN);
    await page.keyboard.press('Enter');
    await eventually(page.getByText(`curl ${tap.url}/.well-known/agent-card.json`)).toBeVisible();
    await page.keyboard.press('t');
    await page.reload();
    await eventually(page.locator('body')).toHaveCSS('background-color', 'rgb(17, 19, 24)');
  });
});
