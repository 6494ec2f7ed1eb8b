import type { SourceSpec } from '../../blueprint/fields.ts';
import { textOf } from '../../blueprint/rendered.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import { Refusal } from '../../problem.ts';

const S3_URL = /^https:\/\/(?:[a-z\d.-]{1,63}\.)?s3(?:[.-][a-z\d.-]{1,50})?\.amazonaws\.com(?:\.cn)?\/./i;

/** It is decided before rendering, because any other source must be pinned to a commit. */
export function isInS3({ path }: Pick<SourceSpec, 'path'>): boolean {
  return S3_URL.test(path.trim().replace(/\{\{[^{}]*\}\}/g, 'x'));
}

/** The template runs with the grain's credentials, so a Space Member may pick a file in the author's folder at most. */
export function renderS3Url({ path }: SourceSpec, render: Renderer): string {
  const segments = render.segments(path);
  const url = textOf(segments.map(({ piece }) => piece)).trim();
  if (!render.knows(path)) return url;
  const first = segments.findIndex(({ fromMember }) => fromMember);
  const chosen = first === -1 ? '' : textOf(segments.slice(first).map(({ piece }) => piece)).trim();
  if (/[/\\?#%]/.test(chosen)) {
    throw new Refusal('invalid', {
      code: 'unsafe_source',
      message: "The source holds text from a Space Member, which may choose only the template's file name.",
      hint: 'Give another value. The author of the blueprint can permit one by listing it in the input\'s "allowed-values".',
    });
  }
  if (S3_URL.test(url)) return url;
  throw new Refusal('invalid', {
    code: 'invalid_source_url',
    message: 'The source does not give the URL of an object in S3.',
    hint: 'Write it as https://BUCKET.s3.REGION.amazonaws.com/KEY.',
  });
}
