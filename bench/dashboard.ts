import { execFileSync } from 'node:child_process';
import { chromium, type Page } from '@playwright/test';
import { atMost, CLI, memoryMb, percentile, type Suite } from './harness.ts';
import { TapUnderTest } from './subjects.ts';
import { Traffic } from './traffic.ts';
import { jsonRpc } from './workloads.ts';

const CALM_RATE = 10;
const BUSY_RATE = 1000;
const STRETCH_MS = 20_000;
const FLAT_MB = 5;

/** After each frame is drawn, notes the time, and when the request in the top row passed the tap. */
const WATCH_FRAMES = `(function watch() {
  const top = Date.parse(document.querySelector('[data-test=row] [title]')?.title);
  setTimeout(() => globalThis.drawn?.push({ at: Date.now(), top }));
  requestAnimationFrame(watch);
})()`;

interface Frame {
  at: number;
  top: number;
}

export function linkOf(db: string): string {
  return execFileSync(process.execPath, [CLI, 'url', '--db', db], { encoding: 'utf8' }).trim();
}

async function framesDuring(page: Page, work: () => Promise<unknown>): Promise<Frame[]> {
  await page.evaluate('globalThis.drawn = []');
  await work();
  return page.evaluate('[globalThis.drawn, (globalThis.drawn = undefined)][0]');
}

/** How long each request waited for the list to reach it. Those that scrolled past unseen came at even intervals. */
function waits(frames: Frame[], perSecond: number): number[] {
  return frames.flatMap(({ at, top }, index) => {
    const before = frames[index - 1]?.top ?? top;
    const arrived = top > before ? Math.max(1, Math.round(((top - before) * perSecond) / 1000)) : 0;
    return Array.from({ length: arrived }, (_, older) => at - top + (older * 1000) / perSecond);
  });
}

/** A real browser on a live tap. It shares its core with the callers and the agent, and draws without a GPU. */
export const dashboard: Suite = async (report) => {
  const traffic = new Traffic(jsonRpc);
  const tap = await TapUnderTest.start(await traffic.listen(), jsonRpc);
  await traffic.connect(tap.port);
  const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  const inspector = await page.context().newCDPSession(page);
  const heapMb = async (): Promise<number> => {
    await inspector.send('HeapProfiler.collectGarbage');
    return (await inspector.send('Runtime.getHeapUsage')).usedSize / 1e6;
  };
  await page.goto(linkOf(tap.db));
  await page.getByText('Waiting for traffic').waitFor();
  await page.evaluate(WATCH_FRAMES);

  const calm = await framesDuring(page, () => traffic.pace(CALM_RATE, STRETCH_MS));
  report(atMost(`Tap to screen at ${CALM_RATE} intents/s, p95`, percentile(waits(calm, CALM_RATE), 0.95), 100, 'ms'));

  await traffic.pace(BUSY_RATE, STRETCH_MS);
  const [heapBefore, answeredBefore] = [await heapMb(), traffic.answered];
  const busy = await framesDuring(page, () => traffic.pace(BUSY_RATE, 3 * STRETCH_MS));
  const seconds = (3 * STRETCH_MS) / 1000;
  const [rate, frameRate] = [(traffic.answered - answeredBefore) / seconds, busy.length / seconds];
  const met = frameRate >= 50 && rate >= 0.99 * BUSY_RATE;
  report({ measure: `Frames/s at ${rate.toFixed(0)} intents/s`, value: frameRate.toFixed(1), target: '50', met });
  report(atMost('Tap to screen at that rate, p95', percentile(waits(busy, BUSY_RATE), 0.95), 100, 'ms'));
  const heapAfter = await heapMb();
  report({
    measure: `The page's heap before and after those ${seconds} s`,
    value: `${heapBefore.toFixed(1)} MB, ${heapAfter.toFixed(1)} MB`,
    target: `within ${FLAT_MB} MB`,
    met: heapAfter - heapBefore <= FLAT_MB,
  });
  report({
    measure: "The tap's peak memory with the page open",
    value: `${memoryMb(tap.child, 'VmHWM').toFixed(0)} MB`,
  });

  await browser.close();
  await tap.verify(traffic.answered);
  traffic.close();
};
