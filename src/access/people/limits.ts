import { Refusal } from '../../problem.ts';
import type { Caller } from './caller.ts';
import { beyondLimit } from './permissions.ts';

interface NamedBlueprint {
  name: string;
  repository?: string;
}

/** Reads `REPOSITORY/NAME` or `NAME`. */
export function parseBlueprintKey(key: string): NamedBlueprint {
  const slash = key.indexOf('/');
  return slash < 0 ? { name: key } : { repository: key.slice(0, slash), name: key.slice(slash + 1) };
}

/** Refuses a blueprint that the caller's token is not for. Gives it with the repository that the token's limit names. */
export function withinLimit<Ref extends NamedBlueprint>(caller: Caller, ref: Ref): Ref {
  const allowed = caller.limit?.blueprints ?? [];
  if (allowed.length === 0) return ref;
  const [one, other] = allowed
    .map(parseBlueprintKey)
    .filter(({ name, repository }) => name === ref.name && repository === (ref.repository ?? repository));
  if (!one) throw beyondLimit(caller, `use the blueprint "${ref.name}"`);
  if (!other) return { ...ref, repository: one.repository };
  throw new Refusal('conflict', {
    code: 'ambiguous_blueprint',
    message: `Several repositories have a blueprint "${ref.name}".`,
    hint: 'Give "repository_name".',
  });
}
