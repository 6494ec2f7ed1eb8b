import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Playbook } from '../playbook.ts';
import { readRequirementsFile, type Requirements } from './files.ts';

interface Line {
  text: string;
  pinned: boolean;
  local?: string;
  /** An option installs nothing by itself. */
  installs?: boolean;
}

interface Reading {
  playbook: Playbook;
  env: Record<string, string>;
  written: string[];
}

const optionWithPath = /^(?:(-[rcf])\s*|(--requirement|--constraint|--find-links)[\s=]+)["']?(.+?)["']?$/;
const editable = /^(-e\s*|--editable[\s=]+)/;
const pinnedForms = [
  /^[\w.-]+\s*(\[[^\]]*\])?\s*===?\s*[\w.!+-]+\s*($|;|--)/,
  /@[0-9a-f]{40}\b/i,
  /(#sha256=|--hash[=\s])/,
];

/** Reads a requirements.txt, and those that it includes, as one. Undefined when it leaves nothing to install. */
export async function readPipRequirements(
  file: string,
  playbook: Playbook,
  env: Record<string, string>,
): Promise<Requirements | undefined> {
  const written: string[] = [];
  const lines = await readLines(file, [], { playbook, env, written });
  if (!lines.some(({ installs }) => installs)) return undefined;
  return {
    text: lines.map(({ text }) => `${text}\n`).join(''),
    written,
    locals: lines.flatMap(({ local }) => local ?? []),
    pinned: lines.every(({ pinned }) => pinned),
  };
}

async function readLines(file: string, trail: string[], reading: Reading): Promise<Line[]> {
  const content = await readRequirementsFile(file, trail, reading.playbook);
  const expand = (text: string): string =>
    text.replace(/\$\{([A-Z0-9_]+)\}/g, (whole, name: string) => reading.env[name] ?? whole);
  reading.written.push(expand(content));

  const lines: Line[] = [];
  for (const text of splitLines(content)) {
    const [, short, long, value = ''] = optionWithPath.exec(expand(text)) ?? [];
    const option = short ?? long;
    const local = resolve(dirname(file), value);
    if (!option) {
      lines.push(
        text.startsWith('-') && !editable.test(text) ? { text, pinned: true } : describe(text, file),
      );
    } else if (value.includes('://')) {
      lines.push({ text, pinned: /^--?f/.test(option), installs: /^--?r/.test(option) });
    } else if (/^--?r/.test(option)) {
      lines.push(...(await readLines(local, [...trail, file], reading)));
    } else {
      lines.push({ text: `${option} ${JSON.stringify(local)}`, pinned: true, local });
    }
  }
  return lines;
}

function splitLines(content: string): string[] {
  const uncommented = content.split('\n').map((line) => line.replace(/(^|\s)#.*/, ''));
  const joined = uncommented.join('\n').replaceAll('\\\n', '');
  return joined.split('\n').flatMap((line) => line.trim() || []);
}

function describe(line: string, file: string): Line {
  // An editable install would point into a checkout that is gone by the next run.
  const text = line.replace(editable, '');
  const [, name, path = '', extras = '', rest = ''] =
    /^(?:([\w.-]+(?:\[[^\]]*\])?)\s*@\s*)?(?:file:(?:\/\/)?)?([^:;[]+?)(\[[^\]]*\])?(\s*;.*|\s+--.*)?$/.exec(
      text,
    ) ?? [];
  const local = resolve(dirname(file), path);
  if (!/^\.|\/|\.(whl|zip|tgz|tar\.\w+)$/.test(path) || !existsSync(local)) {
    return { text, pinned: pinnedForms.some((form) => form.test(text)), installs: true };
  }
  const located = name ? `${name} @ ${pathToFileURL(local).href}` : `${local}${extras}`;
  return { text: `${located} ${rest}`.trim(), pinned: true, installs: true, local };
}
