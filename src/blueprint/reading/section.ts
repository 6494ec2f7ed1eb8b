import { isDeepStrictEqual } from 'node:util';
import { didYouMean } from '../suggest.ts';
import { checkName } from '../text-checks.ts';
import {
  isNull,
  type MapNode,
  type Member,
  type Position,
  type ScalarNode,
  toJson,
  type Tree,
} from '../yaml/tree.ts';
import type { Finding, Findings } from './findings.ts';

/** A map that is read key by key. A key with a null value counts as absent, and one never asked for as unknown. */
export class Section {
  private readonly members: Map<string, Member>;
  private readonly known = new Set<string>();

  /** `place` is where a missing key is reported. */
  constructor(
    node: Tree | undefined,
    readonly place: Position,
    private readonly findings: Findings,
  ) {
    this.members = new Map(node?.type === 'map' ? node.members : []);
    if (node && node.type !== 'map' && !isNull(node)) this.expected(node, 'a map of keys and values');
  }

  take(key: string): Member | undefined {
    const member = this.members.get(key);
    this.known.add(key);
    this.members.delete(key);
    return member && !isNull(member.value) ? member : undefined;
  }

  section(key: string): Section {
    const member = this.take(key);
    return new Section(member?.value, member?.key ?? this.place, this.findings);
  }

  scalar(key: string): ScalarNode | undefined {
    const node = this.take(key)?.value;
    return node && this.asScalar(node);
  }

  text(key: string): string | undefined {
    return this.scalar(key)?.text;
  }

  /** A list of scalars, or one alone. */
  scalars(node: Tree | undefined): ScalarNode[] {
    const items = node?.type === 'list' ? node.items : node ? [node] : [];
    return items.filter((item) => !isNull(item)).flatMap((item) => this.asScalar(item) ?? []);
  }

  flag(key: string): boolean {
    return this.flagIfSet(key) ?? false;
  }

  flagIfSet(key: string): boolean | undefined {
    const node = this.scalar(key);
    if (node && !/^(?:true|false|yes|no|on|off)$/i.test(node.text)) this.expected(node, 'true or false');
    return node && /^(?:true|yes|on)$/i.test(node.text);
  }

  /** The members of a map whose keys the author chooses. `what` is the thing they name. */
  named(what: string): Member[] {
    for (const { key } of this.members.values()) {
      const problem = checkName(key.text, what);
      if (problem) this.findings.error(key, problem);
    }
    return [...this.members.values()];
  }

  /** Reads an older spelling, which may stand in another section, as `key`. */
  respell(older: string, key: string, from: Section = this): void {
    const member = from.take(older);
    from.known.delete(older);
    if (!member) return;
    const current = this.members.get(key)?.value;
    if (!current || isNull(current)) this.members.set(key, member);
    else if (!isDeepStrictEqual(toJson(current), toJson(member.value)))
      this.findings.error(member.key, respelt(older, key));
  }

  /** For keys whose neglect would change what gets deployed, or who must agree. */
  refuse(keys: readonly string[]): void {
    for (const key of keys) {
      const member = this.take(key);
      if (member && !isEmpty(member.value)) this.findings.error(member.key, unsupportedKey(key));
    }
  }

  /** Takes those of the keys that are false, which asks for nothing. */
  allowOff(keys: readonly string[]): void {
    for (const key of keys) {
      if (isOff(this.members.get(key)?.value)) this.take(key);
    }
  }

  /** Refuses a key that is nearly one of these. An underscore for a dash is no mistake. */
  refuseMisspelt(keys: readonly string[]): void {
    for (const [name, { key }] of this.members) {
      const hint = keys.includes(name.replaceAll('_', '-')) ? undefined : didYouMean(name, keys);
      if (hint === undefined) continue;
      this.members.delete(name);
      const message = `The key "${name}" is unknown, and to ignore it could deploy what was meant to be held back.`;
      this.findings.error(key, { code: 'misspelt_key', message, hint });
    }
  }

  /** For keys that change nothing that is deployed. A map that only turns things off needs no warning. */
  ignore(keys: readonly string[]): void {
    for (const key of keys) {
      const member = this.take(key);
      if (member && !turnsAllOff(member.value))
        this.findings.warn(member.key, { code: 'ignored_key', message: `"${key}" has no effect here.` });
    }
  }

  /** Takes several members, for another reader. */
  takeAll(keys: readonly string[]): MapNode {
    const taken = keys.flatMap((key) => {
      const member = this.take(key);
      return member ? [[key, member] as const] : [];
    });
    return { type: 'map', offset: this.place.offset, path: this.place.path, members: new Map(taken) };
  }

  /** The members not yet taken, for another reader to go on with. */
  rest(): { node: MapNode; knownKeys: string[] } {
    const members = new Map([...this.members].filter(([, { value }]) => !isNull(value)));
    const { offset, path } = this.place;
    return { node: { type: 'map', offset, path, members }, knownKeys: [...this.known] };
  }

  finish(): void {
    for (const { key } of this.members.values()) this.findings.warn(key, unknownKey(key.text, this.known));
  }

  private asScalar(node: Tree): ScalarNode | undefined {
    if (node.type === 'scalar') return node;
    this.expected(node, 'text');
    return undefined;
  }

  private expected(node: Tree, what: string): void {
    const found = node.type === 'scalar' ? 'other text' : `a ${node.type}`;
    const subject = node.path === '' ? 'A blueprint' : `"${node.path}"`;
    const message = `${subject} must be ${what}, not ${found}.`;
    this.findings.error(node, { code: 'invalid_value', message });
  }
}

export function unknownKey(key: string, known: Iterable<string>): Finding {
  return {
    code: 'unknown_key',
    message: `The key "${key}" is unknown here, and is ignored.`,
    near: [key, known],
  };
}

export function unsupportedKey(key: string): Finding {
  const hint = 'Ignoring it could change what gets deployed. Remove it if the blueprint is right without it.';
  return { code: 'unsupported_feature', message: `"${key}" is not supported yet.`, hint };
}

export function respelt(older: string, key: string): Finding {
  return {
    code: 'duplicate_key',
    message: `"${older}" here means "${key}", which is given too.`,
    hint: 'Keep one of them.',
  };
}

function isOff(node: Tree | undefined): boolean {
  return node?.type === 'scalar' && /^(?:false|no|off)$/i.test(node.text);
}

function turnsAllOff(node: Tree): boolean {
  return (
    node.type === 'map' && [...node.members.values()].every(({ value }) => isOff(value) || isNull(value))
  );
}

function isEmpty(node: Tree): boolean {
  return (
    (node.type === 'list' && node.items.length === 0) || (node.type === 'map' && node.members.size === 0)
  );
}
