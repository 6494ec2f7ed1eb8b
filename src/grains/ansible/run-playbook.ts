import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join, relative, sep } from 'node:path';
import type { JsonObject } from '../../json.ts';
import { resolveEnv } from '../sdk/commands.ts';
import type { Outcome } from '../sdk/kind.ts';
import type { Run } from '../sdk/run.ts';
import type { Command } from '../sdk/workspace.ts';
import type { Ssh } from '../ssh/open.ts';
import { readConfig } from './config.ts';
import { dataFileOf } from './data-file.ts';
import { DRY_RUN_SETTINGS, dryRunArguments, readFindings } from './dry-run.ts';
import { readEvents } from './events.ts';
import { explainFailure } from './failure.ts';
import type { HostGate } from './host-gate.ts';
import { type Inheritance, inheritedArguments, inheritedExtraVars, optionsOf } from './inherit.ts';
import type { Step } from './job.ts';
import { listOptions } from './options.ts';
import { readOutputs } from './outputs.ts';
import { inProject, locateArguments, type Playbook, projectOf } from './playbook.ts';
import { followProgress } from './progress.ts';
import { argumentsFor, withOptions } from './run-options.ts';
import { type Installed, saysHowToConnect, settingsFor, wantsSessions } from './settings.ts';
import { tagsVariable } from './tags.ts';
import type { Targets } from './targets.ts';
import { vaultSettings } from './vaults.ts';
import { preferWarm, type Warmth } from './warm/runner.ts';

export interface PlaybookCall {
  step: Step;
  playbook: Playbook;
  /** Added to the run's environment, as the step's scripts left it. Null removes a variable. */
  env: Command['env'];
  installed: Installed;
  ssh: Ssh;
  warmth: Warmth;
  targets: Targets;
  gate?: HostGate;
  inheritance?: Inheritance;
  /** The file that lists the hosts of a workflow's environment. */
  boundInventory?: string;
}

export async function runPlaybook(call: PlaybookCall, run: Run): Promise<Outcome> {
  const { playbook, ssh, gate } = call;
  const files = await writeFiles(call, run);

  // Quali's module writes this file. One that is there already was committed by mistake.
  const moduleOutputs = join(playbook.folder, 'torque-outputs.json');
  await rm(moduleOutputs, { force: true, recursive: true });

  const command = await commandFor(call, files, run);
  run.say(`Running ${relative(playbook.root, playbook.file)}`);
  const chosen = preferWarm(command, call.warmth, run);
  const progress = followProgress(files.progress, run, call.targets.see);
  const running = inProject(playbook, run.home, (cwd) =>
    run.run({ ...chosen, cwd, filter: (chunk) => progress.catchUp().then(() => chunk) }),
  );
  const { exitCode, tail } = await (gate?.during(running) ?? running).finally(progress.finish);

  const [events, exported] = await Promise.all([
    readEvents(files.events),
    readOutputs([files.stats, moduleOutputs, files.outputs]),
  ]);
  const refusal = gate?.refusal();
  if (refusal) return { ...refusal, isRefused: true, outputs: exported.outputs, warnings: [] };
  const log = tail.replaceAll(playbook.root + sep, '').replaceAll(files.inventory, 'inventory-file');
  const unreadVariables = findUnreadVariables(playbook, command.args);
  const error =
    explainFailure({ exitCode, events, log, isolated: ssh.isolated, unreadVariables }) ?? exported.error;
  const findings = run.dryRun && (await readFindings(files.findings));
  const outcome = { ...(error && { error }), exitCode, outputs: exported.outputs, warnings: [] };
  return withOptions({ ...outcome, ...findings }, run);
}

async function commandFor(call: PlaybookCall, files: StepFiles, run: Run): Promise<Command> {
  const { step, playbook, installed, ssh, inheritance } = call;
  const inherited = inheritance && (await inheritedArguments(inheritance, call.env, run));
  const own = locateArguments(step.words, playbook, run.home);
  const args = [
    playbook.file,
    ...(call.boundInventory ? ['--inventory', call.boundInventory] : []),
    ...(inventoryOf(call) ? ['--inventory', files.inventory] : []),
    ...['--extra-vars', `@${files.extraVars}`],
    ...(inherited?.args ?? []),
    ...own,
    ...argumentsFor(run.options),
    ...dryRunArguments(run),
  ];
  const theirs = resolveEnv(run, call.env);
  const config = await readConfig(playbook, run.home, theirs, inherited?.config);
  const path = theirs.PATH?.split(delimiter);
  const env = {
    ...call.env,
    ...inherited?.env,
    ...(path && !path.includes(ssh.programs) && { PATH: [ssh.programs, ...path].join(delimiter) }),
    ...settingsFor(config, { playbook, installed, ssh, userHome: run.env.GRAINYARD_SSH_HOME }),
    ...(await vaultSettings(run, config, dirname(files.extraVars))),
    GRAINYARD_SSH_LOGIN: JSON.stringify(ssh.login),
    GRAINYARD_OUTPUTS_FILE: files.outputs,
    GRAINYARD_STATS_FILE: files.stats,
    GRAINYARD_EVENTS_FILE: files.events,
    // Each callback has a variable of its own, since most take theirs out of the environment.
    GRAINYARD_TASKS_FILE: files.progress,
    GRAINYARD_TARGETS_FILE: files.progress,
    GRAINYARD_SECRETS_FILE: files.progress,
    GRAINYARD_PLACES_FOLDER: files.places,
    GRAINYARD_SESSIONS_FOLDER: wantsSessions(theirs) ? ssh.sockets : '',
    GRAINYARD_HOME_LINK: join(ssh.sockets, 'home'),
    GRAINYARD_LOCALHOST: saysHowToConnect(config, args) ? 'remote' : 'local',
    GRAINYARD_OWN_LIMIT: listOptions(own).findLast(({ option }) => option === '-l')?.value ?? '',
    ...(run.phase === 'deploy' &&
      !run.dryRun && {
        GRAINYARD_ACCESS: JSON.stringify({
          progress: files.progress,
          folders: [dirname(run.home), run.shared],
        }),
      }),
    ...(run.dryRun && {
      ...DRY_RUN_SETTINGS,
      GRAINYARD_DRY_RUN: run.dryRun,
      GRAINYARD_FINDINGS_FILE: files.findings,
    }),
    ...(call.gate && { GRAINYARD_GATE_FOLDER: call.gate.folder }),
    ...(inheritance && { GRAINYARD_DEPLOYED_FILE: files.deployed, GRAINYARD_INVENTORY_INHERITED: 'yes' }),
  };
  return { file: 'ansible-playbook', args, env };
}

/** A folder of variables in the project that Ansible passes over, as it is beside neither the playbook nor an inventory. */
function findUnreadVariables(playbook: Playbook, args: string[]): string | undefined {
  const project = projectOf(playbook);
  const inventories = listOptions(args).flatMap(({ option, value }) =>
    option === '-i' ? dirname(value) : [],
  );
  if (inventories.length === 0 || [playbook.folder, ...inventories].includes(project)) return undefined;
  const found = ['group_vars', 'host_vars']
    .map((name) => join(project, name))
    .find((path) => existsSync(path));
  return found && relative(playbook.root, found);
}

function inventoryOf({ step, inheritance }: PlaybookCall): JsonObject | undefined {
  return (inheritance?.deploy ?? step).inventory;
}

type StepFiles = Record<
  | 'extraVars'
  | 'inventory'
  | 'deployed'
  | 'outputs'
  | 'stats'
  | 'events'
  | 'findings'
  | 'progress'
  | 'places',
  string
>;

async function writeFiles(call: PlaybookCall, run: Run): Promise<StepFiles> {
  const { step, inheritance } = call;
  const folder = await mkdtemp(join(run.scratch, 'playbook-'));
  const files: StepFiles = {
    extraVars: join(folder, 'extra-vars.json'),
    // With no ending it is read whatever `yaml_valid_extensions` says.
    inventory: join(folder, 'inventory'),
    deployed: join(folder, 'deployed.json'),
    outputs: join(folder, 'outputs.json'),
    stats: join(folder, 'stats.json'),
    events: join(folder, 'events.jsonl'),
    findings: join(folder, 'findings.jsonl'),
    progress: join(folder, 'progress.jsonl'),
    // The callback looks for it beside the progress.
    places: join(folder, 'places'),
  };
  const write = (path: string, text: string): Promise<void> => writeFile(path, text, { mode: 0o600 });
  const inventory = inventoryOf(call);
  await Promise.all([
    mkdir(files.places),
    write(
      files.extraVars,
      dataFileOf({
        ...tagsVariable(run),
        ...(inheritance && inheritedExtraVars(inheritance)),
        ...step.extraVars,
      }),
    ),
    inventory && write(files.inventory, dataFileOf(inventory)),
  ]);
  if (inheritance) {
    const inputs = join(folder, 'deploy-extra-vars.json');
    const given = optionsOf(inheritance, run).filter(({ option }) => option === '-e');
    const extraVars = [`@${inputs}`, ...given.map(({ value }) => value)];
    await write(inputs, dataFileOf(inheritance.deploy.extraVars));
    await write(files.deployed, JSON.stringify({ hosts: inheritance.hosts, extraVars }));
  }
  return files;
}
