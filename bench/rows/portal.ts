import type { Page } from 'playwright-core';
import { launchBrowser } from '../../test/support/chromium.ts';
import { connectTo } from '../database.ts';
import { copyEnvironment } from '../history.ts';
import { addRepository } from '../repository.ts';
import type { Bench, Row, Verdict } from '../row.ts';
import { launch, type Server, SPACE, startServer } from '../server.ts';
import { shellBlueprint } from '../shell-grains.ts';

const GRAINS = 300;
const ENVIRONMENTS = 10_000;

/** Runs in the page. A task is long from 50 ms on. */
const RECORDER = `
  window.seen = { tasks: [], frames: [] };
  new PerformanceObserver((list) => seen.tasks.push(...list.getEntries().map(({ duration }) => duration)))
    .observe({ type: 'longtask' });
  let last;
  requestAnimationFrame(function note(now) {
    if (last) seen.frames.push(now - last);
    last = now;
    requestAnimationFrame(note);
  });`;

export const row: Row = {
  title: 'The portal in Chromium',
  async *measure(bench) {
    for (const shape of ['chain', 'fan-out'] as const) yield await measureGraph(bench, shape);
    yield await measureList(bench);
  },
};

async function measureGraph(bench: Bench, shape: 'chain' | 'fan-out'): Promise<Verdict> {
  const server = await startServer(bench);
  await addRepository(bench, server, { 'blueprints/big.yaml': shellBlueprint(GRAINS, shape, 'sleep 0.05') });
  const page = await openPortal(bench, server);
  const { id } = await server.call<{ id: string }>('POST', `${SPACE}/environments`, {
    blueprint_name: 'big',
  });
  const drawn = (): Promise<void> =>
    page
      .locator('[data-path]')
      .nth(GRAINS - 1)
      .waitFor();
  await page.goto(`${server.url}/spaces/default/environments/${id}`);
  await drawn();
  return record(page, `${GRAINS} grains, ${shape}`, {
    // Not by role: finding one would itself be a long task.
    launching: () => page.locator('[aria-label="Status"] .good').waitFor({ timeout: 120_000 }),
    loading: () => page.reload().then(drawn),
    scrolling: () => scroll(page, '.graph'),
    async choosing() {
      await page.locator('[data-path="g1"]').click();
      for (let step = 0; step < 20; step++)
        await page.keyboard.press(shape === 'chain' ? 'ArrowRight' : 'ArrowDown', { delay: 100 });
    },
  });
}

async function measureList(bench: Bench): Promise<Verdict> {
  const server = await startServer(bench);
  await addRepository(bench, server, { 'blueprints/small.yaml': shellBlueprint(1, 'chain') });
  await launch(server, 'small');
  const { client } = await connectTo(bench, server);
  await copyEnvironment(client, ENVIRONMENTS);
  await client.query("UPDATE environments SET status = 'active', ended_at = NULL");
  const page = await openPortal(bench, server);
  const shown = (name: string): Promise<void> => page.locator(`a:text-is("${name}")`).waitFor();
  return record(page, `${ENVIRONMENTS} live environments`, {
    loading: () => page.goto(`${server.url}/spaces/default/environments`).then(() => shown('copy-1')),
    scrolling: () => scroll(page, '.table'),
    async paging() {
      for (let next = 1; next <= 5; next++) {
        await page.locator('button:text-is("Next")').click();
        await shown(`copy-${next * 25}`);
      }
    },
    async searching() {
      await page.locator('[type="search"]').pressSequentially('copy-9876', { delay: 50 });
      await shown('copy-9876');
    },
  });
}

async function openPortal(bench: Bench, { token }: Server): Promise<Page> {
  const browser = await launchBrowser();
  bench.defer(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(
    `Object.assign(localStorage, { 'grainyard.token': '${token}', 'grainyard.user': 'admin' }); ${RECORDER}`,
  );
  return page;
}

async function scroll(page: Page, selector: string): Promise<void> {
  await page.locator(selector).hover();
  for (let step = 0; step < 60; step++) await page.mouse.wheel(120, step < 40 ? 120 : -120);
}

async function record(
  page: Page,
  name: string,
  steps: Record<string, () => Promise<void>>,
): Promise<Verdict> {
  const verdict: Verdict = { name, details: [], figures: [] };
  for (const [step, act] of Object.entries(steps)) {
    await page.evaluate('window.seen = { tasks: [], frames: [] }');
    const start = performance.now();
    await act();
    const seconds = (performance.now() - start) / 1000;
    // The last task is reported after it has ended.
    const { tasks, frames } = await page.evaluate<{ tasks: number[]; frames: number[] }>(
      'new Promise((resolve) => setTimeout(() => resolve(seen), 200))',
    );
    const slowFrame = frames.sort((a, b) => a - b)[Math.floor(frames.length * 0.95)] ?? 0;
    verdict.details.push(
      `${step}: ${seconds.toFixed(1)} s, ${tasks.length} long tasks, 95% of frames within ${slowFrame.toFixed(0)} ms`,
    );
    verdict.figures.push({
      name: `${step}, the longest task in ms`,
      value: Math.max(0, ...tasks),
      atMost: step === 'loading' ? 500 : 200,
    });
  }
  return verdict;
}
