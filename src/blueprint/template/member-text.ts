import { posix } from 'node:path';
import { Refusal } from '../../problem.ts';
import { isDirectUrl, parseDirectUrl } from '../direct-url.ts';
import { normalisePath } from '../repository-path.ts';
import type { Source } from '../source.ts';
import type { Segment } from './evaluate.ts';

/** Take the place of a member's text. What differs between the two results is what that text decides. */
const PROBES = ['0member0', '1member1'] as const;

/** A source's code runs with the grain's credentials, so a Space Member may not choose its repository. */
export function checkMemberStore(segments: Segment[]): void {
  const chosen = segments.find(({ fromMember }) => fromMember);
  if (chosen) throw unsafeSource(chosen, "choose the source's repository");
}

/** A Space Member's text may pick a file within the folder that the blueprint wrote, and no more. */
export function checkMemberPath(segments: Segment[]): void {
  const chosen = segments.find(({ fromMember }) => fromMember);
  if (!chosen) return;
  const parseWith = (probe?: string): Source | undefined =>
    parse(
      segments.map(({ piece, fromMember }) => (fromMember ? (probe ?? piece.text) : piece.text)).join(''),
    );
  const [actual, written, other] = [parseWith(), parseWith(PROBES[0]), parseWith(PROBES[1])];

  if (!actual || !written || !other || actual.url !== written.url || written.url !== other.url)
    throw unsafeSource(chosen, "choose the source's repository");
  const isRefWritten = refOf(written) === refOf(other);
  if (isRefWritten && refOf(actual) !== refOf(written)) throw unsafeSource(chosen, "change the source's ref");
  // These would cut off the rest of the URL.
  const endsUrl =
    actual.url !== undefined && segments.some((each) => each.fromMember && /[?#]/.test(each.piece.text));
  if (endsUrl || !staysInFolder(placeOf(actual), placeOf(written)))
    throw unsafeSource(chosen, 'leave the folder that the blueprint names');
}

function parse(path: string): Source | undefined {
  return isDirectUrl(path) ? parseDirectUrl(path) : { path };
}

function refOf({ ref }: Source): string {
  return JSON.stringify(ref ?? null);
}

function placeOf({ refAndPath, path }: Source): string {
  return refAndPath ?? path;
}

function staysInFolder(actual: string, written: string): boolean {
  const climbs = (path: string): number =>
    path
      .trim()
      .split(/[/\\]/)
      .filter((name) => name === '..').length;
  if (climbs(actual) > climbs(written)) return false;
  const [path, expected] = [normalisePath(actual), normalisePath(written)];
  const start = expected.indexOf(PROBES[0]);
  if (start === -1) return path === expected;
  const folder = posix.dirname(expected.slice(0, start + 1));
  return folder === '.' || path.startsWith(`${folder}/`);
}

function unsafeSource({ piece }: Segment, effect: string): Refusal {
  const expression = piece.origin === 'supplied' ? piece.expression : 'A value';
  return new Refusal('invalid', {
    code: 'unsafe_source',
    message: `${expression} holds text from a Space Member, which may not ${effect}.`,
    hint: 'Give another value. The author of the blueprint can permit one by listing it in the input\'s "allowed-values".',
  });
}
