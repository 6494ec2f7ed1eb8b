import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { delimiter, join, relative, sep } from 'node:path';
import type { JsonObject } from '../../json.ts';
import type { Outcome } from '../kind.ts';
import type { Run } from '../run.ts';
import type { Command } from '../workspace.ts';
import { readConfig } from './config.ts';
import { readEvents } from './events.ts';
import { explainFailure } from './failure.ts';
import type { Step } from './job.ts';
import { readOutputs } from './outputs.ts';
import { locateArguments, type Playbook } from './playbook.ts';
import { settingsFor, type Installed } from './settings.ts';
import type { Ssh } from './ssh.ts';
import { followTasks } from './tasks.ts';
import { preferWarm, type Warmth } from './warm/runner.ts';

export interface PlaybookCall {
  step: Step;
  playbook: Playbook;
  /** Added to the run's environment, as the step's scripts left it. Null removes a variable. */
  env: Command['env'];
  installed: Installed;
  ssh: Ssh;
  warmth: Warmth;
}

export async function runPlaybook(call: PlaybookCall, run: Run): Promise<Outcome> {
  const { step, playbook, ssh } = call;
  const files = await writeFiles(step, run);

  // Quali's module writes this file. One that is there already was committed by mistake.
  const moduleOutputs = join(playbook.folder, 'torque-outputs.json');
  await rm(moduleOutputs, { force: true, recursive: true });

  const command: Command = {
    file: 'ansible-playbook',
    args: [
      playbook.file,
      ...(step.inventory ? ['--inventory', files.inventory] : []),
      ...['--extra-vars', `@${files.extraVars}`],
      ...locateArguments(step.words, playbook, run.home),
    ],
    env: await environmentFor(call, files, run),
  };
  run.say(`Running ${relative(playbook.root, playbook.file)}`);
  const chosen = preferWarm(command, call.warmth, run);
  const tasks = followTasks(files.tasks, run);
  const { exitCode, tail } = await run.run(chosen).finally(tasks.finish);

  const [events, exported] = await Promise.all([
    readEvents(files.events),
    readOutputs([moduleOutputs, files.outputs]),
  ]);
  const log = tail.replaceAll(playbook.root + sep, '').replaceAll(files.inventory, 'inventory-file');
  const error = explainFailure({ exitCode, events, log, isolated: ssh.isolated }) ?? exported.error;
  return { ...(error && { error }), exitCode, outputs: exported.outputs, warnings: [] };
}

async function environmentFor(
  { playbook, env, installed, ssh }: PlaybookCall,
  files: StepFiles,
  run: Run,
): Promise<Command['env']> {
  const theirs = Object.fromEntries(
    Object.entries({ ...run.env, ...env }).filter((entry): entry is [string, string] => entry[1] !== null),
  );
  const config = await readConfig(playbook, run.home, theirs);
  const path = theirs.PATH?.split(delimiter);
  return {
    ...env,
    ...(path && !path.includes(ssh.programs) && { PATH: [ssh.programs, ...path].join(delimiter) }),
    ...settingsFor(config, { root: playbook.root, installed, ssh, userHome: run.env.GRAINYARD_SSH_HOME }),
    GRAINYARD_OUTPUTS_FILE: files.outputs,
    GRAINYARD_EVENTS_FILE: files.events,
    GRAINYARD_TASKS_FILE: files.tasks,
    GRAINYARD_PLACES_FOLDER: files.places,
    GRAINYARD_HOME_LINK: join(ssh.sockets, 'home'),
    GRAINYARD_HOST_DEFAULTS: 'on',
  };
}

type StepFiles = Record<'extraVars' | 'inventory' | 'outputs' | 'events' | 'tasks' | 'places', string>;

async function writeFiles(step: Step, { scratch }: Run): Promise<StepFiles> {
  const folder = await mkdtemp(join(scratch, 'playbook-'));
  const files: StepFiles = {
    extraVars: join(folder, 'extra-vars.json'),
    // With no ending it is read whatever `yaml_valid_extensions` says.
    inventory: join(folder, 'inventory'),
    outputs: join(folder, 'outputs.json'),
    events: join(folder, 'events.jsonl'),
    tasks: join(folder, 'tasks.jsonl'),
    // The callback looks for it beside the tasks.
    places: join(folder, 'places'),
  };
  const write = (path: string, text: string): Promise<void> => writeFile(path, text, { mode: 0o600 });
  await Promise.all([
    mkdir(files.places),
    write(files.extraVars, JSON.stringify(step.extraVars)),
    step.inventory && write(files.inventory, inventoryText(step.inventory)),
  ]);
  return files;
}

/** One line with spaces, which Ansible's INI reader refuses. It would take compact JSON for a host's name. */
function inventoryText(inventory: JsonObject): string {
  return JSON.stringify(inventory, null, 1).replace(/\n */g, ' ');
}
