import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { createProgram } from '../../src/cli/program.js';
import { packageRoot } from '../../src/playbook/bundled.js';
import { commandReference } from '../../src/reference/commands.js';

const read = (path: string) => readFileSync(join(packageRoot, path), 'utf8');

test('docs/commands.md is current (npm run docs rewrites it)', () => {
  expect(read('docs/commands.md')).toBe(commandReference(createProgram('')));
});

test("the manual's links lead to a page and a heading", () => {
  const pages = ['README.md', ...readdirSync(join(packageRoot, 'docs')).map((name) => `docs/${name}`)];
  const prose = (page: string) => read(page).replace(/^```.*?^```/gms, '');
  const anchors = (page: string) =>
    (prose(page).match(/(?<=^#+ ).*/gm) ?? []).map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages
    .filter((page) => page.endsWith('.md'))
    .flatMap((page) =>
      [
        ...prose(page)
          .replace(/`[^`\n]*`/g, '')
          .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
      ].flatMap(([link, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        const isThere = existsSync(join(packageRoot, target)) && (!anchor || anchors(target).includes(anchor));
        return isThere ? [] : `${page}: ${link}`;
      }),
    );
  expect(broken).toEqual([]);
});
