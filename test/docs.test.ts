import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const filesIn = (folder: string, ending: RegExp) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => ending.test(name))
    .map((name) => join(folder, name));

const readWithoutCodeBlocks = (page: string) => readFileSync(page, 'utf8').replace(/^```.*?^```/gms, '');

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (page: string) =>
  [...readWithoutCodeBlocks(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const relativeLinksOf = (page: string) =>
  [...readWithoutCodeBlocks(page).matchAll(/\]\((?![a-z]+:)([^)\s]+)\)/g)].map(([, link]) => link);

function resolves(page: string, link: string) {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));
}

test('every relative link and anchor in the manual resolves', () => {
  const broken = ['README.md', 'CHANGELOG.md', ...filesIn('docs', /\.md$/)].flatMap((page) =>
    relativeLinksOf(page)
      .filter((link) => !resolves(page, link))
      .map((link) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test('every page of the manual that the source names exists', () => {
  const missing = filesIn('src', /\.(tsx?|py)$/).flatMap((file) =>
    (readFileSync(file, 'utf8').match(/(?<![\w/])docs\/[\w/-]+\.md/g) ?? [])
      .filter((page) => !existsSync(page))
      .map((page) => `${file}: ${page}`),
  );
  expect(missing).toEqual([]);
});
