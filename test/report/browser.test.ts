import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { tsplay } from '../support/cli.js';
import { findProgram } from '../support/programs.js';
import { AWKWARD, sampleProject } from './sample.js';

const executablePath = findProgram('chromium', 'google-chrome', 'chromium-browser');

describe.skipIf(!executablePath)('in Chromium', () => {
  const cwd = sampleProject();
  const requests: string[] = [];
  const errors: string[] = [];
  let browser: Browser;
  let page: Page;

  beforeAll(async () => {
    await tsplay(['run', 'play.yaml', '--diff', '--report', 'report.html', '--junit', 'junit.xml'], { cwd });
    browser = await chromium.launch({ executablePath, args: ['--disable-quic'], timeout: 100_000 });
    page = await browser.newPage();
    page.on('request', (request) => requests.push(request.url()));
    page.on('console', (message) => errors.push(message.text()));
    page.on('pageerror', (error) => errors.push(error.message));
    await page.goto(pathToFileURL(join(cwd, 'report.html')).href);
  });
  afterAll(() => browser?.close());

  /** The text of each match in an XML document, as a real parser reads it. */
  const inXml = (xml: string, selector: string, attribute?: string) =>
    page.evaluate(
      `[...new DOMParser().parseFromString(${JSON.stringify(xml)}, 'text/xml').querySelectorAll(${JSON.stringify(selector)})]
        .map((node) => ${attribute ? `node.getAttribute('${attribute}')` : 'node.textContent'})`,
    );

  test('the report loads nothing, and shows names and output as text', async () => {
    expect(requests).toHaveLength(1);
    expect(errors).toEqual([]);
    expect(await page.title()).toBe('tsplay: play.yaml');
    expect(await page.locator('img').count()).toBe(0);
    expect(await page.locator('#matrix summary').allTextContents()).toContain(AWKWARD);
    expect(await page.locator('#failures pre').first().textContent()).toContain(
      '</pre><script>document.title=1</script>',
    );
  });

  test('the report has hosts by tasks, which can be filtered and opened to their diffs', async () => {
    const rows = page.locator('.step:visible');
    expect(await rows.count()).toBe(44);
    expect((await rows.last().locator('td').allInnerTexts()).slice(1)).toEqual(['✕', '–', '✕']);
    await page.check('#eventful');
    expect(await rows.count()).toBe(3);
    await page.fill('#search', 'ONERROR');
    await rows.locator('summary').click();
    expect(await rows.locator('.removed:visible').allInnerTexts()).toEqual(['-old']);
  });

  test('a bar of the timeline leads to its task, which is on the critical path', async () => {
    expect(await page.locator('#path a').allInnerTexts()).toContain('Break');
    await page.locator('#timeline .critical.failed').click();
    await page.locator('details[open]:visible', { hasText: 'exited with status 3' }).waitFor();
  });

  test('the JUnit report is well-formed XML with the same text', async () => {
    const xml = readFileSync(join(cwd, 'junit.xml'), 'utf8');
    expect(await inXml(xml, 'parsererror')).toEqual([]);
    expect(await inXml(xml, 'testcase', 'name')).toContain(AWKWARD);
    expect(await inXml(xml, 'testcase:has(failure)', 'classname')).toEqual(['h1', 'h3']);
    expect(await inXml(xml, 'testsuites', 'skipped')).toEqual(['121']);
  });

  test('the SVG of a graph is well-formed, with the same text', async () => {
    const { stdout } = await tsplay(['graph', 'play.yaml', '--format', 'svg'], { cwd });
    expect(await inXml(stdout, 'parsererror, img')).toEqual([]);
    expect(((await inXml(stdout, 'text')) as string[]).join(' ')).toContain(AWKWARD);
  });
});
