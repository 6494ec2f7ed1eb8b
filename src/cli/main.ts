#!/usr/bin/env node
import { createRequire } from 'node:module';
import { setFlagsFromString } from 'node:v8';
import { Command } from 'commander';
import { AGENT_FLAGS, type AgentFlags, readAgentSettings } from './agent-settings.ts';
import { withCloneAnsible } from './clone-ansible.ts';
import { addCommands } from './commands/add-commands.ts';
import { describeFailure } from './failure.ts';
import { type Flags, listFlags, readSettings } from './settings.ts';

const { version, description } = createRequire(import.meta.url)('../../package.json') as {
  version: string;
  description: string;
};

// Optimizing Prisma's WebAssembly takes 140 MB that are never given back, for code that runs once for each query's shape.
setFlagsFromString('--liftoff-only');
// By default the heap may grow to four times what is in use before it is collected.
setFlagsFromString('--heap-growing-percent=40');

if (process.env.PATH) process.env.PATH = await withCloneAnsible(process.env.PATH);

const program = new Command('grainyard').description(description).version(version);

addCommands(program);
program.commandsGroup('Hosting:');

const serveCommand = program
  .command('serve')
  .description('run the API and the built-in agent')
  .addHelpText(
    'after',
    '\nSecrets have no flag: DATABASE_URL, GRAINYARD_ADMIN_TOKEN, GRAINYARD_SECRET_KEY, GRAINYARD_OTHER_SECRET_KEYS, GRAINYARD_SMTP_URL.',
  )
  .action(async (flags: Flags) => {
    const settings = readSettings(flags, process.env);
    // Loaded late, so that --help and a mistaken setting are answered at once.
    const { serve } = await import('./serve.ts');
    await serve(settings);
  });
for (const { flag, help } of listFlags()) serveCommand.option(flag, help);

const agentCommand = program
  .command('agent')
  .description('execute the runs that are routed to a name')
  .option('--server <url>', 'the server to dial out to, over HTTPS (GRAINYARD_URL)')
  .option(
    '--name <name>',
    'what blueprints call it in spec.agent.name, unless its token says so; processes with one name share its work',
  )
  .option(
    '--executor <name>',
    'process, or kubernetes for one Job for each run; process by default (GRAINYARD_EXECUTOR)',
  )
  .option(
    '--kubernetes-config <file>',
    "the YAML file that says how runs' pods are made (GRAINYARD_KUBERNETES_CONFIG)",
  )
  .addHelpText(
    'after',
    '\nWith --server it needs GRAINYARD_AGENT_TOKEN. Otherwise it needs --name, and the DATABASE_URL and GRAINYARD_SECRET_KEY of the servers.',
  )
  .action(async (flags: AgentFlags) => {
    const settings = readAgentSettings(flags, process.env);
    const { runAgent } = await import('./agent.ts');
    await runAgent(settings);
  });
for (const { flag, help } of listFlags(AGENT_FLAGS)) agentCommand.option(flag, help);

// The commands of the pods that an agent on Kubernetes starts.
program.command('execute-run', { hidden: true }).action(async () => {
  const { runPod } = await import('./pod.ts');
  await runPod(process.env);
});
program.command('copy-runtime <directory>', { hidden: true }).action(async (directory: string) => {
  const { copyRuntime } = await import('../agent/kubernetes/copy-runtime.ts');
  await copyRuntime(directory);
});

const recoverCommand = program
  .command('recover')
  .description("make a user an account admin with a new password, through the server's database")
  .argument('<email>', 'the user, who is added if need be')
  .action(async (email: string, flags: Flags) => {
    const settings = readSettings(flags, process.env);
    const { recover } = await import('./recover.ts');
    await recover(email, settings);
  });
for (const { flag, help } of listFlags(['dataDir'])) recoverCommand.option(flag, help);

const rotateCommand = program
  .command('rotate-key')
  .description('encrypt everything that is stored with a new secret key')
  .addHelpText(
    'after',
    '\nWith GRAINYARD_SECRET_KEY set, that is the new key, and the old one is in GRAINYARD_OTHER_SECRET_KEYS.' +
      '\nWithout it, this replaces the key in the data directory of a stopped server. If it is cut short, run it again.',
  )
  .action(async (flags: Flags) => {
    const settings = readSettings(flags, process.env);
    const { rotateKey } = await import('./rotate-key.ts');
    await rotateKey(settings);
  });
for (const { flag, help } of listFlags(['dataDir'])) rotateCommand.option(flag, help);

try {
  await program.parseAsync();
} catch (error) {
  console.error(describeFailure(error));
  process.exit(1);
}
