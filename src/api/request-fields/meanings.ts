import { isJsonObject, type Json } from '../../json.ts';
import { isMisspelling, plainName, wordsOf } from './match.ts';

/** What a field asks for, going by its name in Torque, Ansible, Terraform and AWX. */
export type Meaning = 'preview' | 'narrowing' | 'redirection';

const names = (text: string): string[] => text.trim().split(/\s+/);

const PREVIEWS = names(`
  dry dry_run check check_run syntax_check noop no_op preview plan what_if simulate simulation pretend speculative
  validate_only validation_only verify_only test_only test_mode test_run diff_only refresh_only no_apply no_changes
  list_hosts list_tasks list_tags`);

const NARROWINGS = names(`
  limit host host_pattern subset filter selector scope partial target target_resource resource include exclude except
  tags job_tags run_tags include_tags start_at_task step grain grain_id grain_name grain_path path node role
  validate verify test review require_approval approval_required manual_approval
  release retain preserve no_destroy no_teardown no_termination termination_protection protection protected`);

const REDIRECTIONS = names(`
  branch tag commit commit_hash commit_id commit_sha sha ref revision source_branch source_tag source_commit
  repo repository repository_name repository_branch repository_url store blueprint blueprint_name blueprint_branch
  blueprint_tag blueprint_commit blueprint_ref blueprint_version blueprint_path blueprint_yaml blueprint_raw_64 playbook
  input input_values inputs_overrides vars variables extra_vars env_vars var_file params parameters overrides
  inventory inventory_file command_arguments args arguments cli_args extra_args agent agent_name runner credential
  workspace backend replace entity_metadata env_references env_references_values environment_id space space_name
  start_time start_at scheduled_start_time schedule delay end_time end_at expires_at ttl ttl_seconds ttl_minutes ttl_hours duration_minutes duration_hours`);

/** Any name with one of these words, such as `skip_tags` and `keep_resources`. */
const NARROWING_WORDS = new Set(names('only skip keep exclude limit selected filter'));

/** Steps that Grainyard always takes, so that it is `false` that asks for less. */
const STEPS = new Set(
  names('apply deploy redeploy execute run destroy teardown terminate cleanup cascade autoapprove confirm'),
);

/** Words around a name that leave its meaning as it is, as in `is_dry_run`, `check_mode` and `git_branch`. */
const FILLERS = new Set(
  names('is use do enable enabled mode flag only to list ansible terraform tf git scm target name changes'),
);

/** Fields whose value may be the name of a preview, as in `job_type: check`. */
const MODE = /(mode|type|kind|action|operation|command)$/;

const MEANINGS = [
  ['preview', PREVIEWS],
  ['narrowing', NARROWINGS],
  ['redirection', REDIRECTIONS],
] as const;

/** Undefined for a field that asks for nothing, by its name or by its value. */
export function meaningOf(name: string, value: Json): Meaning | undefined {
  const words = wordsOf(name);
  const core = words.filter((word) => !FILLERS.has(word)).join('');
  if (STEPS.has(core)) return isOff(value) ? 'narrowing' : undefined;
  if (isDefault(value)) return undefined;
  const isAmong = (list: string[]): boolean =>
    list.some((listed) => isMisspelling(name, listed) || isMisspelling(core, listed));

  const [meaning] = MEANINGS.find(([, list]) => isAmong(list)) ?? [];
  if (meaning) return meaning;
  if (plainName(name).includes('dryrun')) return 'preview';
  if (MODE.test(plainName(name)) && typeof value === 'string' && namesPreview(value)) return 'preview';
  return words.some((word) => NARROWING_WORDS.has(word)) ? 'narrowing' : undefined;
}

/** What typed clients send for a field that they do not set. */
export function isDefault(value: Json): boolean {
  if (Array.isArray(value)) return value.every(isDefault);
  if (isJsonObject(value)) return Object.values(value).every(isDefault);
  return value === null || value === '' || isOff(value);
}

function isOff(value: Json): boolean {
  return value === false || value === 0 || (typeof value === 'string' && /^(false|no|off|0)$/i.test(value));
}

function namesPreview(value: string): boolean {
  return PREVIEWS.some((name) => [name, `${name}_only`].map(plainName).includes(plainName(value)));
}
