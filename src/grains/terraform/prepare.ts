import { jsonOf, type Rendered, type RenderedEntry, textOf } from '../../blueprint/rendered.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import { parseJsonText } from '../../blueprint/text-checks.ts';
import type { Json } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import { envVarsOf } from '../sdk/env-vars.ts';
import type { Phase, Prepared } from '../sdk/kind.ts';
import { prepareScript, type Script, type ScriptSpec } from '../sdk/script-spec.ts';
import type { Backend } from './backend.ts';
import type { Program, TerraformJob } from './job.ts';
import { prepareProvider } from './providers.ts';
import { hooksOf, MODES, type TerraformSpec } from './spec.ts';

export function prepare(
  program: Program,
  spec: TerraformSpec,
  phase: Phase,
  render: Renderer,
): Prepared<TerraformJob> | undefined {
  const mode = choose('mode', spec.mode ?? 'managed', MODES, render);
  if (phase === 'destroy' && mode === 'no-termination') return undefined;

  const inputs = render.inputs(spec.inputs);
  const envVars = render.entries(spec['env-vars']);
  envVars.forEach(checkSetting);
  const { preInit, postPlan, preDestroy } = hooksOf(spec, phase);
  const scripts = (hook: ScriptSpec[]): Script[] => hook.map((script) => prepareScript(script, render));
  const version = render.text(spec.version ?? '').trim();
  const isStateShared =
    choose('shared-state', spec['shared-state'] ?? 'false', ['true', 'false'], render) === 'true';

  const quoted = inputs.filter(({ value }) => isInAuthorsQuotes(value)).map(({ name }) => name);

  const job: TerraformJob = {
    program,
    ...(version !== '' && { version: version.replace(/^v/, '') }),
    source: render.source(spec.source),
    inputs: Object.fromEntries(inputs.map((entry) => [entry.name, tokenOf(entry)])),
    ...(quoted.length > 0 && { quoted }),
    varFiles: (spec['tfvars-files'] ?? []).map(({ source }) => render.source(source)),
    env: envVarsOf(envVars),
    hooks: { preInit: scripts(preInit), postPlan: scripts(postPlan), preDestroy: scripts(preDestroy) },
    targets: (spec['target-resource'] ?? []).map((target) => prepareTarget(target, render)),
    providers: (spec['provider-overrides'] ?? []).map((provider) => prepareProvider(provider, render)),
    ...(spec.backend && { backend: prepareBackend(spec.backend, render) }),
    ...(isStateShared && { isStateShared }),
  };
  const review =
    choose('auto-approve', spec['auto-approve'] ?? 'true', ['true', 'false'], render) === 'false';
  if (
    spec.backend?.type === 'remote' &&
    (review || hooksOf(spec, 'deploy').postPlan.length > 0) &&
    phase === 'deploy'
  ) {
    throw new Refusal('invalid', {
      code: 'unsupported_feature',
      message:
        'The "remote" backend saves no plan, which "auto-approve: false" and post-tf-plan scripts need.',
      hint: 'Use "type: cloud", or remove them.',
      path: 'backend',
    });
  }
  return { job, inputs, review };
}

/** Torque reads an input as a JSON token. Quotes that someone supplied are part of their text. */
function isInAuthorsQuotes(value: Rendered): boolean {
  if (value.type !== 'text' || !/^".*"$/s.test(textOf(value.pieces))) return false;
  return [value.pieces[0], value.pieces.at(-1)].every(
    (piece) => piece?.origin === 'author' && piece.text !== '',
  );
}

/** Supplied text between the author's quotes is escaped, so that it stays the same text. */
function tokenOf({ value }: RenderedEntry): Json {
  if (value.type !== 'text' || !isInAuthorsQuotes(value)) return jsonOf(value);
  const token = value.pieces.map(({ origin, text }) =>
    origin === 'author' ? text : JSON.stringify(text).slice(1, -1),
  );
  return parseJsonText(token.join('')) === undefined ? jsonOf(value) : token.join('');
}

/** Undefined in a rehearsal, while the template reads an output that is not there yet. */
function choose(key: string, template: string, choices: string[], render: Renderer): string | undefined {
  if (!render.knows(template)) return undefined;
  const choice = render.text(template).trim().toLowerCase();
  if (choices.includes(choice)) return choice;
  const message = `"${key}" must be ${choices.join(' or ')}, and "${template}" gives something else.`;
  throw new Refusal('invalid', { code: 'invalid_value', message, path: key });
}

/** To leave out an empty one would widen the run to the whole module. */
function prepareTarget(template: string, render: Renderer): string {
  const target = render.text(template).trim();
  if (/^\P{Cc}+$/u.test(target) || !render.knows(template)) return target;
  throw new Refusal('invalid', {
    code: 'invalid_value',
    message: `The target "${template}" is empty or holds a control character.`,
    hint: 'Give the address of a resource or module, such as module.network.',
    path: 'target-resource',
  });
}

function prepareBackend(backend: Backend, render: Renderer): Backend {
  const texts = <Fields extends object>(fields: Fields): Fields =>
    Object.fromEntries(
      Object.entries(fields).map(([key, value]) => [
        key,
        typeof value === 'string' ? render.text(value) : value,
      ]),
    ) as Fields;
  return texts('workspaces' in backend ? { ...backend, workspaces: backend.workspaces.map(texts) } : backend);
}

/** Such as TF_WORKSPACE or TF_LOG, which would move the state or print secrets. */
function checkSetting({ name, suppliedName }: RenderedEntry): void {
  if (!suppliedName || !/^(TF_(?!VAR_)|TOFU_|TERRAFORM_|TG_|TERRAGRUNT_)/.test(name)) return;
  throw new Refusal('invalid', {
    code: 'unsafe_value',
    message: `A supplied value names the environment variable "${name}", which changes how Terraform runs.`,
    hint: "Remove it from the value. Only the blueprint's author can set it, by naming it under env-vars.",
    path: 'env-vars',
  });
}
