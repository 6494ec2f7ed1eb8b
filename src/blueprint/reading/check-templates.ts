import type { Graph } from '../graph.ts';
import { formatCount, LIMITS, sizeOf } from '../limits.ts';
import type { GrainDefinition, Reads, ReferenceRead } from '../model.ts';
import { scriptOutputName } from '../script-outputs.ts';
import { listNames } from '../suggest.ts';
import { checkBinding, isReadAtStart } from '../template/bindings.ts';
import { compileTemplate, countExpressions, isTemplate } from '../template/compile.ts';
import { ATTRIBUTE_NAMES, findAttribute, outputNamed, pick } from '../template/provenance.ts';
import type { Reference } from '../template/references.ts';
import type { WorkflowScope } from '../workflow.ts';
import { isTagged, type ScalarNode, type Tree, UNSAFE_KEY, VAULT_KEY } from '../yaml/tree.ts';
import type { Finding, Findings } from './findings.ts';
import type { GrainDraft } from './read-grain.ts';

/** Whose templates these are, which decides the grains that they may read. */
type Owner = GrainDraft | 'output' | 'sensitive output' | 'label' | 'timeout' | 'input' | 'override';

interface TemplateUse {
  owner: Owner;
  node: ScalarNode;
  /** The keys that lead to it from where the check began. */
  keys: string[];
  reads: Record<Exclude<keyof Reads, 'references'>, Set<string>> & {
    anyOutput: boolean;
    references: Map<string, ReferenceRead>;
  };
}

const ROOTS = ['inputs', 'params', 'grains', 'env_references', ...ATTRIBUTE_NAMES];
const GRAIN_PARTS = ['outputs', 'activities', 'scripts', 'is_active'];

/** Checks what the templates of one blueprint read against what it declares. */
export class TemplateChecker {
  readonly parameters = new Set<string>();
  private readonly required = new Map<string, Set<string>>();
  private readonly sensitive = new Map<string, Set<string>>();
  private expressions = 0;
  private inputNameCharacters = 0;

  constructor(
    private readonly inputs: ReadonlySet<string>,
    private readonly grains: ReadonlyMap<string, GrainDraft>,
    private readonly graph: Graph,
    private readonly findings: Findings,
    private readonly references: ReadonlySet<string>,
    private readonly workflowScope?: WorkflowScope,
  ) {}

  check(nodes: (Tree | undefined)[], owner: Owner): Reads {
    const reads = {
      inputs: new Set<string>(),
      params: new Set<string>(),
      grains: new Set<string>(),
      outputs: new Set<string>(),
      anyOutput: false,
      references: new Map<string, ReferenceRead>(),
    };
    for (const root of nodes) {
      if (root)
        visitText(root, [], (node, keys) => {
          this.checkTemplate({ owner, node, keys, reads });
        });
    }
    return {
      inputs: [...reads.inputs],
      params: [...reads.params],
      grains: [...reads.grains],
      ...(reads.grains.size > 0 && !reads.anyOutput && { outputs: [...reads.outputs] }),
      ...(reads.references.size > 0 && { references: [...reads.references.values()] }),
    };
  }

  /** Complete once every template has been checked. */
  outputsRead(grain: string): Pick<GrainDefinition, 'requiredOutputs' | 'sensitiveOutputs'> {
    return {
      requiredOutputs: [...(this.required.get(grain) ?? [])],
      sensitiveOutputs: [...(this.sensitive.get(grain) ?? [])],
    };
  }

  private checkTemplate(site: TemplateUse): void {
    const { node } = site;
    const count = countExpressions(node.text);
    if (count === 0 || this.expressions > LIMITS.expressionsPerFile) return;
    this.expressions += count;
    if (this.expressions > LIMITS.expressionsPerFile) {
      const message = `The file has more than ${formatCount(LIMITS.expressionsPerFile)} template expressions.`;
      this.findings.error(node, { code: 'too_many_expressions', message });
      return;
    }
    const template = compileTemplate(node.text);
    if ('code' in template) {
      this.findings.error(this.findings.within(node, template.excerpt), template);
      return;
    }
    for (const reference of template.references) {
      if (site.owner === 'input' && reference.root !== 'inputs' && !template.locals.has(reference.root))
        this.report(reference, site, {
          code: 'invalid_template',
          message: `An input can read other inputs, but not ${reference.text}.`,
        });
      else if (reference.root === 'inputs') this.checkInput(reference, site);
      else if (site.owner === 'override') this.checkOverride(reference, site, template.locals);
      else if (reference.root === 'params') this.checkParameter(reference, site);
      else if (reference.root === 'grains') this.checkGrain(reference, site);
      else if (reference.root === 'bindings' && !template.locals.has('bindings'))
        this.checkBinding(reference, site);
      else if (reference.root === 'env_references') this.checkEnvironment(reference, site);
      else if (!template.locals.has(reference.root) && !findAttribute(reference.root))
        this.reportRoot(reference, site);
    }
  }

  private checkInput(reference: Reference, site: TemplateUse): void {
    const [name] = reference.keys;
    if (name === undefined) {
      if (site.reads.inputs.size < this.inputs.size) this.readAllInputs(reference, site);
    } else if (this.inputs.has(name)) {
      site.reads.inputs.add(name);
    } else {
      const message = `The input "${name}" is not declared.`;
      const hint = 'Declare it under "inputs".';
      this.reportUndefined(reference, site, {
        code: 'undeclared_input',
        message,
        hint,
        near: [name, this.inputs],
      });
    }
  }

  private readAllInputs(reference: Reference, site: TemplateUse): void {
    if (this.inputNameCharacters > LIMITS.inputNameCharacters) return;
    for (const input of this.inputs) site.reads.inputs.add(input);
    this.inputNameCharacters += sizeOf([...this.inputs]);
    if (this.inputNameCharacters <= LIMITS.inputNameCharacters) return;
    this.report(reference, site, {
      code: 'too_many_expressions',
      message: `Too many grains and outputs read all ${formatCount(this.inputs.size)} inputs.`,
      hint: 'Name the inputs that each one needs.',
    });
  }

  private checkOverride(reference: Reference, site: TemplateUse, locals: ReadonlySet<string>): void {
    if (reference.root === 'params') this.checkParameter(reference, site);
    else if (reference.root !== 'value' && !locals.has(reference.root))
      this.report(reference, site, {
        code: 'invalid_template',
        message: `An override can read inputs, parameters and "value", but not ${reference.text}.`,
      });
  }

  private checkParameter(reference: Reference, site: TemplateUse): void {
    const [name] = reference.keys;
    if (name === undefined) {
      this.reportUnnamed(reference, site, '.params.NAME');
      return;
    }
    site.reads.params.add(name.toLowerCase());
    this.parameters.add(name.toLowerCase());
    if (reference.need !== 'never')
      this.findings.mention(this.findings.within(site.node, reference.text), 'parameter', name);
  }

  private checkBinding(reference: Reference, site: TemplateUse): void {
    const { owner } = site;
    const problem = checkBinding(reference, this.workflowScope);
    if (problem) this.reportUndefined(reference, site, problem);
    else if ((owner === 'label' || owner === 'timeout') && isReadAtStart(reference)) {
      const message = `A ${owner} is set when the run is asked for, and ${reference.text} is known only when it starts.`;
      this.report(reference, site, { code: 'invalid_binding', message });
    }
  }

  private checkEnvironment(reference: Reference, site: TemplateUse): void {
    const [name, part = 'outputs', output] = reference.keys;
    if (name === undefined) this.reportUnnamed(reference, site, '.env_references.NAME.outputs');
    else if (!this.references.has(name)) {
      const message = `The reference "${name}" is not declared.`;
      const hint = 'Declare it under "env_references".';
      this.report(reference, site, {
        code: 'unknown_reference',
        message,
        hint,
        near: [name, this.references],
      });
    } else if (part !== 'outputs') {
      const message = `The reference "${name}" has "outputs", and no "${part}".`;
      this.report(reference, site, { code: 'invalid_template', message });
    } else {
      const read = { name, from: name, output, isRequired: reference.need === 'always' };
      site.reads.references.set(JSON.stringify(read), read);
    }
  }

  private checkGrain(reference: Reference, site: TemplateUse): void {
    const [name, part] = reference.keys;
    if (name === undefined) {
      this.reportUnnamed(reference, site, '.grains.NAME.outputs');
      return;
    }
    const finding =
      this.checkAccess(name, site) ??
      this.checkPart(name, part) ??
      this.checkCommand(reference) ??
      this.checkScript(reference);
    if (finding) this.report(reference, site, finding);
    if (finding || (typeof site.owner === 'object' && site.owner.name === name)) return;
    site.reads.grains.add(name);
    const output = outputNamed(reference);
    const read = output ?? (reference.keys[5] === 'output' ? reference.keys[4] : undefined);
    if (read !== undefined) site.reads.outputs.add(read);
    else if (part !== 'is_active') site.reads.anyOutput = true;
    if (output === undefined) return;
    const note = (outputs: Map<string, Set<string>>): void => {
      outputs.set(name, (outputs.get(name) ?? new Set<string>()).add(output));
    };
    if (reference.need === 'always') note(this.required);
    if (site.owner === 'sensitive output') note(this.sensitive);
  }

  private checkAccess(name: string, { owner, keys }: TemplateUse): Finding | undefined {
    if (!this.grains.has(name)) {
      return {
        code: 'unknown_grain',
        message: `There is no grain "${name}".`,
        near: [name, this.grains.keys()],
      };
    }
    if (owner === 'output' || owner === 'sensitive output') return undefined;
    const code = 'not_an_ancestor';
    if (typeof owner === 'string')
      return { code, message: `A ${owner} is set at launch, so it cannot read the grain "${name}".` };
    if (owner.name === name) {
      if (keys[0] === 'env-labels') return undefined;
      const isLater = owner.syntax?.laterPaths.some((path) =>
        path.every((key, index) => keys[index] === key),
      );
      return isLater === false
        ? { code, message: `"${name}" can read its own outputs only in its teardown and its actions.` }
        : undefined;
    }
    if (this.graph.hasAncestor(owner.name, name)) return undefined;
    const message = `"${owner.name}" reads the grain "${name}" but does not depend on it.`;
    return { code, message, hint: `Add "${name}" to the "depends-on" of "${owner.name}".` };
  }

  private checkPart(name: string, part: string | undefined): Finding | undefined {
    if (part === undefined || GRAIN_PARTS.includes(part) || !this.grains.get(name)?.syntax) return undefined;
    const hint =
      part === 'deploy'
        ? `Write .grains.${name}.activities.deploy in place of .grains.${name}.deploy.`
        : `A grain has ${listNames(GRAIN_PARTS)}.`;
    return {
      code: 'invalid_template',
      message: `The grain "${name}" has no "${part}".`,
      hint,
      ...(part !== 'deploy' && { near: [part, GRAIN_PARTS] }),
    };
  }

  private checkCommand({
    keys: [name = '', part, phase = 'deploy', list = 'commands', command],
  }: Reference): Finding | undefined {
    const { syntax, spec } = this.grains.get(name) ?? {};
    if (part !== 'activities' || !syntax || !spec) return undefined;
    const commands = syntax.commandNames?.(spec) ?? [];
    if (phase === 'deploy' && list === 'commands' && (command === undefined || commands.includes(command)))
      return undefined;
    return {
      code: 'unknown_command',
      message: `The grain "${name}" has no command at "activities.${phase}.${list}.${command ?? ''}".`,
      hint: `Its named deploy commands: ${listNames(commands)}.`,
      near: [command ?? '', commands],
    };
  }

  private checkScript({
    keys: [name = '', part, hook, list = 'outputs', output],
  }: Reference): Finding | undefined {
    const { syntax, spec } = this.grains.get(name) ?? {};
    if (part !== 'scripts' || hook === undefined || !syntax || !spec) return undefined;
    const hooks = syntax.scriptOutputs?.(spec) ?? {};
    const declared = pick(hooks, hook).flat();
    const isDeclared = (each: string): boolean => output === undefined || each === output || isTemplate(each);
    if (list === 'outputs' && declared.some(isDeclared)) return undefined;
    const all = Object.entries(hooks).flatMap(([key, names]) =>
      names.map((each) => scriptOutputName(key, each)),
    );
    return {
      code: 'unknown_script_output',
      message: `The grain "${name}" declares nothing at "${['scripts', hook, list, output].filter(Boolean).join('.')}".`,
      hint: all.length > 0 ? `It has ${listNames(all)}.` : 'List the variable under the script\'s "outputs".',
      near: [output ?? '', declared],
    };
  }

  private reportRoot(reference: Reference, site: TemplateUse): void {
    this.reportUndefined(reference, site, {
      code: 'invalid_template',
      message: `Templates have nothing named "${reference.root}".`,
      hint: this.inputs.has(reference.root)
        ? `Write .inputs.${reference.root} for the input.`
        : 'To pass Jinja on to Ansible, put it between {% raw %} and {% endraw %}.',
      near: [reference.root, ROOTS],
    });
  }

  private reportUnnamed(reference: Reference, site: TemplateUse, form: string): void {
    const message = `${reference.text} does not say which one it reads, and that must be known before launch.`;
    this.report(reference, site, { code: 'invalid_template', message, hint: `Write ${form}.` });
  }

  /** Undefined is allowed before `| default` and in a condition, but a name that can never be defined is suspect. */
  private reportUndefined(reference: Reference, site: TemplateUse, finding: Finding): void {
    if (reference.need === 'never')
      this.findings.warn(this.findings.within(site.node, reference.text), finding);
    else this.report(reference, site, finding);
  }

  private report(reference: Reference, site: TemplateUse, finding: Finding): void {
    this.findings.error(this.findings.within(site.node, reference.text), finding);
  }
}

function visitText(node: Tree, keys: string[], visit: (node: ScalarNode, keys: string[]) => void): void {
  if (node.type === 'scalar') {
    visit(node, keys);
  } else if (node.type === 'list') {
    for (const item of node.items) visitText(item, keys, visit);
  } else if (!isTagged(node, VAULT_KEY) && !isTagged(node, UNSAFE_KEY)) {
    for (const [name, { key, value }] of node.members) {
      visit(key, keys);
      visitText(value, [...keys, name], visit);
    }
  }
}
