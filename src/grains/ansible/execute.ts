import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join, sep } from 'node:path';
import type { JsonObject } from '../../json.ts';
import type { Outcome, Workspace } from '../kind.ts';
import { readConfig } from './config.ts';
import { readEvents } from './events.ts';
import { explainFailure } from './failure.ts';
import { readEnd, sizeOf } from './files.ts';
import type { AnsibleJob, Step } from './job.ts';
import { readOutputs } from './outputs.ts';
import { findPlaybook, locateArguments } from './playbook.ts';
import { logPath, settingsFor, sshConfigFor } from './settings.ts';

const logEndBytes = 64 * 1024;

/** Runs the playbooks in order, up to the first that fails. */
export async function execute({ steps }: AnsibleJob, workspace: Workspace): Promise<Outcome> {
  await mkdir(join(workspace.home, '.ssh'), { recursive: true, mode: 0o700 });
  // A socket's path fails past about 100 bytes, which rules out the workspace, and macOS's TMPDIR.
  const sockets = await mkdtemp('/tmp/grainyard-');
  let outcome: Outcome = { outputs: {}, warnings: [] };
  try {
    for (const step of steps) {
      const next = await runStep(step, workspace, sockets);
      outcome = { ...next, outputs: { ...outcome.outputs, ...next.outputs } };
      if (outcome.error) break;
    }
    return outcome;
  } finally {
    await rm(sockets, { recursive: true, force: true });
  }
}

async function runStep(step: Step, workspace: Workspace, sockets: string): Promise<Outcome> {
  const { home } = workspace;
  const playbook = await findPlaybook(await workspace.checkout(step.source), step.source.path);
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
      ...step.env,
      ...settingsFor(config, { root: playbook.root, log, sshConfig: files.sshConfig, sockets }),
      GRAINYARD_INPUTS_FILE: files.inputs,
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
  'inputs' | 'extraVars' | 'inventory' | 'sshConfig' | 'outputs' | 'events' | 'log',
  string
>;

async function writeFiles(step: Step, { scratch, home }: Workspace): Promise<StepFiles> {
  const folder = await mkdtemp(join(scratch, 'playbook-'));
  const files: StepFiles = {
    inputs: join(folder, 'inputs.json'),
    extraVars: join(folder, 'extra-vars.json'),
    // With no ending it is read whatever `yaml_valid_extensions` says.
    inventory: join(folder, 'inventory'),
    sshConfig: join(folder, 'ssh_config'),
    outputs: join(folder, 'outputs.json'),
    events: join(folder, 'events.jsonl'),
    log: join(folder, 'ansible.log'),
  };
  const write = (path: string, text: string): Promise<void> => writeFile(path, text, { mode: 0o600 });
  await Promise.all([
    write(files.inputs, JSON.stringify(step.inputs)),
    write(files.extraVars, JSON.stringify(step.extraVars)),
    write(files.sshConfig, sshConfigFor(home)),
    step.inventory && write(files.inventory, inventoryText(step.inventory)),
  ]);
  return files;
}

/** One line with spaces, which Ansible's INI reader refuses. It would take compact JSON for a host's name. */
function inventoryText(inventory: JsonObject): string {
  return JSON.stringify(inventory, null, 1).replace(/\n */g, ' ');
}
