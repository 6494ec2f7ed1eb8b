import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join, sep } from 'node:path';
import type { JsonObject } from '../../json.ts';
import type { Outcome } from '../kind.ts';
import type { Run } from '../run.ts';
import type { Command } from '../workspace.ts';
import { readConfig } from './config.ts';
import { readEvents } from './events.ts';
import { explainFailure } from './failure.ts';
import { readEnd, sizeOf } from './files.ts';
import type { Step } from './job.ts';
import { readOutputs } from './outputs.ts';
import { locateArguments, type Playbook } from './playbook.ts';
import { logPath, settingsFor } from './settings.ts';
import type { Ssh } from './ssh.ts';

const logEndBytes = 64 * 1024;

export interface PlaybookCall {
  step: Step;
  playbook: Playbook;
  /** Added to the run's environment, as the step's scripts left it. Null removes a variable. */
  env: Command['env'];
  /** Further folders in which to look for roles and collections. */
  installed: { roles: string[]; collections: string[] };
  ssh: Ssh;
}

export async function runPlaybook({ step, playbook, env, ssh }: PlaybookCall, workspace: Run): Promise<Outcome> {
  const { home } = workspace;
  const files = await writeFiles(step, workspace);
  const config = await readConfig(playbook, home, step.env);

  // Quali's module writes this file. One that is there already was committed by mistake.
  const moduleOutputs = join(playbook.folder, 'torque-outputs.json');
  await rm(moduleOutputs, { force: true, recursive: true });

  // A log outside the checkout may be shared with other runs, whose errors are not ours to report.
  const log = config.paths(logPath)?.find((path) => path.startsWith(playbook.root + sep)) ?? files.log;
  const logStart = await sizeOf(log);

  workspace.say(`Running ${step.source.path}`);
  const { exitCode } = await workspace.run({
    file: 'ansible-playbook',
    args: [
      playbook.file,
      ...(step.inventory ? ['--inventory', files.inventory] : []),
      ...['--extra-vars', `@${files.extraVars}`],
      ...locateArguments(step.words, playbook, home),
    ],
    env: {
      ...env,
      ...settingsFor(config, { root: playbook.root, log, sshConfig: ssh.config, sockets: ssh.sockets }),
      GRAINYARD_OUTPUTS_FILE: files.outputs,
      GRAINYARD_EVENTS_FILE: files.events,
      GRAINYARD_HOST_DEFAULTS: 'on',
    },
  });

  const [events, logEnd, exported] = await Promise.all([
    readEvents(files.events),
    readEnd(log, logEndBytes, logStart),
    readOutputs([moduleOutputs, files.outputs]),
  ]);
  const logText = (logEnd?.text ?? '')
    .replaceAll(playbook.root + sep, '')
    .replaceAll(files.inventory, 'inventory-file');
  const error = explainFailure({ exitCode, events, log: logText }) ?? exported.error;
  return { ...(error && { error }), exitCode, outputs: exported.outputs, warnings: [] };
}

type StepFiles = Record<
  'extraVars' | 'inventory' | 'outputs' | 'events' | 'log',
  string
>;

async function writeFiles(step: Step, { scratch }: Run): Promise<StepFiles> {
  const folder = await mkdtemp(join(scratch, 'playbook-'));
  const files: StepFiles = {
    extraVars: join(folder, 'extra-vars.json'),
    // With no ending it is read whatever `yaml_valid_extensions` says.
    inventory: join(folder, 'inventory'),
    outputs: join(folder, 'outputs.json'),
    events: join(folder, 'events.jsonl'),
    log: join(folder, 'ansible.log'),
  };
  const write = (path: string, text: string): Promise<void> => writeFile(path, text, { mode: 0o600 });
  await Promise.all([
    write(files.extraVars, JSON.stringify(step.extraVars)),
    step.inventory && write(files.inventory, inventoryText(step.inventory)),
  ]);
  return files;
}

/** One line with spaces, which Ansible's INI reader refuses. It would take compact JSON for a host's name. */
function inventoryText(inventory: JsonObject): string {
  return JSON.stringify(inventory, null, 1).replace(/\n */g, ' ');
}
