import type { Action } from './options.ts';

export interface Definition {
  usage: string;
  summary: string;
  /** By flag. One whose value is a `<name=…>`, `<variable>`, `<hosts>`, `<tags>` or `<grain>` may be repeated. */
  flags: Record<string, string>;
  examples: string[];
  notes?: string;
  /** Loaded late, so that each command starts with only what it needs. */
  load(): Promise<{ act: Action }>;
}

const INPUTS = {
  '-i, --input <name=value>': 'an input; repeat it for more',
  '--inputs <file>': 'inputs from a YAML or JSON file, which suits secrets',
  '--file <name=path>': 'a file to upload for an input of type file; repeat it for more',
  '--reference <name=environment>': 'a published environment for one of its env_references',
};
const DATA_DIR = { '--data-dir <folder>': "Grainyard's data directory (GRAINYARD_DATA_DIR)" };
const PASS_ENV = { '--pass-env <names>': 'further variables that local runs inherit (GRAINYARD_PASS_ENV)' };
const SERVER_URL = { '--url <url>': 'the server; http://127.0.0.1:8080 by default (GRAINYARD_URL)' };
const SERVER = {
  ...SERVER_URL,
  '--space <name>': '"default" by default (GRAINYARD_SPACE)',
  '--token-file <file>': 'holds the token, in place of GRAINYARD_TOKEN',
  ...DATA_DIR,
};
const ANYWHERE = { '--local': 'the environments of "grainyard run", not a server\'s', ...SERVER };
const WAIT = { '-w, --wait': 'show progress until it settles; --local always does' };
const REVEAL = { '--reveal': 'show sensitive outputs' };
const REMOVAL = { '--allow-removal': 'destroy the grains that the blueprint no longer has' };
const REVIEW = { '--review': 'show the preview, and wait for an approval before applying it' };
const SOURCE = {
  '--latest': 'the newest commit of every source; with --local, the working tree',
  '--branch <name>': 'the blueprint on this branch, which the environment then follows',
  '--tag <name>': 'the blueprint at this tag',
  '--commit <id>': 'the blueprint at this commit',
};
const OPERATION = {
  '--limit <hosts>': 'only these Ansible hosts or groups',
  '--tags <tags>': 'only the Ansible tasks with these tags',
  '--skip-tags <tags>': 'not the Ansible tasks with these tags',
  '-v, --verbose': "more in Ansible's log; repeat it for more still",
  '--comment <text>': 'say why, for the history',
  '-w, --wait': 'show progress until it has finished, which is the default',
  '--no-wait': "print the operation's id and return; --local always waits",
  ...ANYWHERE,
  ...PASS_ENV,
};
const TOKEN = 'With no token and no "grainyard login", a server on this machine gets the admin token.';
const NAMING = `An environment is given by its id or its name.\n${TOKEN}`;

const FOLLOWING = `Ctrl-C stops only the waiting, but with --local it cancels the operation.\n${NAMING}`;

export const AUTHORING: Definition[] = [
  {
    usage: 'init [playbook-or-module...]',
    summary: 'write a first blueprint for the repository that you are in',
    flags: {
      '--name <name>': "the blueprint's name; by default the folder's",
      '--root <folder>': 'the repository, if you are not in it',
    },
    examples: ['init', 'init playbooks/web.yml --name web'],
    notes:
      'It chooses one playbook and one Terraform module, unless you name them, and changes no other file.',
    load: () => import('./init.ts'),
  },
  {
    usage: 'run <file>',
    summary: 'run a blueprint from the working tree, or apply your edits, with no server',
    flags: {
      ...INPUTS,
      '--name <name>': "the environment's name; each name is an environment of its own",
      '--rm': 'launch a new environment, and end it afterwards even if it failed',
      '-p, --param <name=value>': 'a parameter; repeat it for more',
      '--params <file>': 'parameters from a YAML or JSON file',
      '--secret <variable>': 'a sensitive parameter, from the variable of that name',
      '--credentials <file>': 'a YAML or JSON list of credentials, as the API takes them',
      '--store <name=place>': 'a folder or git URL for a store; any other is the working tree',
      '--root <folder>': 'what source paths start from; by default the parent of blueprints/',
      '-y, --yes': 'give every approval, and apply edits without asking',
      ...REMOVAL,
      ...REVEAL,
      ...PASS_ENV,
      ...DATA_DIR,
    },
    examples: [
      'run blueprints/web.yaml --input size=small',
      'run blueprints/web.yaml --rm --param region=eu --store library=../library',
    ],
    notes:
      "Uncommitted and untracked files count, and ignored ones do not. Grains run as you,\nwithout isolation. While the file's environment is live, running it again previews\nyour edits and applies them. Ctrl-C cancels the grains, and ends a new environment.",
    load: () => import('./run.ts'),
  },
  {
    usage: 'validate <file...>',
    summary: 'check blueprints and environment files, offline',
    flags: { '--strict': 'fail on warnings too' },
    examples: ['validate blueprints/*.yaml'],
    load: () => import('./validate.ts'),
  },
  {
    usage: 'doctor',
    summary: "check this machine's tools and isolation",
    flags: {},
    examples: ['doctor'],
    load: () => import('./doctor.ts'),
  },
];

export const USING: Definition[] = [
  {
    usage: 'login',
    summary: 'sign in to a server through a browser',
    flags: { '--no-browser': 'only print the address to open', ...SERVER_URL, ...DATA_DIR },
    examples: ['login --url https://grainyard.example.com'],
    notes: 'The browser may be on another machine. Other commands then use this login for that server.',
    load: async () => ({ act: (await import('./login.ts')).login }),
  },
  {
    usage: 'logout',
    summary: 'end the login that "grainyard login" made',
    flags: { ...SERVER_URL, ...DATA_DIR },
    examples: ['logout --url https://grainyard.example.com'],
    load: async () => ({ act: (await import('./login.ts')).logout }),
  },
  {
    usage: 'launch <blueprint>',
    summary: "launch one of a server's blueprints",
    flags: {
      ...INPUTS,
      '--name <name>': "the environment's name",
      '-w, --wait': 'show progress until it settles, then the outputs',
      '--repository <name>': 'where the blueprint is, if several have its name',
      '--branch <name>': 'read the blueprint from this branch',
      '--duration <time>': 'when it ends by itself, in ISO 8601, such as PT2H',
      '--env-tag <name=value>': 'a tag for the environment; repeat it for more',
      ...SERVER,
    },
    examples: ['launch static-site --name first --wait', 'launch web --input size=small --duration PT2H'],
    notes: `Without --wait it prints the id alone. Ctrl-C stops only the waiting.\n${TOKEN}`,
    load: () => import('./launch.ts'),
  },
  {
    usage: 'list',
    summary: 'list environments, newest first',
    flags: { '-a, --all': 'ended ones too', ...ANYWHERE },
    examples: ['list', 'list --local --all'],
    notes: TOKEN,
    load: () => import('./list.ts'),
  },
  {
    usage: 'status <environment>',
    summary: 'show an environment and its grains',
    flags: { '-w, --wait': 'show progress until it settles', ...ANYWHERE },
    examples: ['status first', 'status first --json'],
    notes: NAMING,
    load: () => import('./status.ts'),
  },
  {
    usage: 'logs <environment> [grain]',
    summary: 'print the logs of an environment, or of one grain',
    flags: {
      '-f, --follow': 'go on until the environment settles',
      '-a, --all': 'those of previews, drift checks and actions too',
      '--operation <id>': 'only those of this operation, whatever its kind',
      ...ANYWHERE,
    },
    examples: ['logs -f first', 'logs first pages', 'logs first --all'],
    notes: `With --json, each line is an object of its own.\n${NAMING}`,
    load: () => import('./logs.ts'),
  },
  {
    usage: 'outputs <environment> [name]',
    summary: 'print the outputs, or the value of one',
    flags: { '-w, --wait': 'wait until it has settled', ...REVEAL, ...ANYWHERE },
    examples: ['outputs first', 'outputs first password --reveal'],
    notes: NAMING,
    load: () => import('./outputs.ts'),
  },
  {
    usage: 'approve <environment> [grain]',
    summary: 'give the approvals that an environment, its update or one grain awaits',
    flags: { '--deny': 'deny them', '--comment <text>': 'say why', ...WAIT, ...ANYWHERE, ...PASS_ENV },
    examples: ['approve first database --wait'],
    notes: NAMING,
    load: () => import('./approve.ts'),
  },
  {
    usage: 'retry <environment> [grain...]',
    summary: 'deploy again what failed or drifted, or the named grains',
    flags: { ...WAIT, ...ANYWHERE, ...PASS_ENV },
    examples: ['retry first --wait', 'retry first pages'],
    notes: `Grains keep the files that they were deployed with.\n${NAMING}`,
    load: () => import('./retry.ts'),
  },
  {
    usage: 'publish <environment> [space...]',
    summary: 'let environments of its own space, and of the named ones, use it',
    flags: { '--all-spaces': 'those of every space', ...ANYWHERE },
    examples: ['publish database', 'publish database payments billing'],
    notes: `They can read all its outputs, sensitive ones too. Run again, it replaces the spaces.\n${NAMING}`,
    load: () => import('./publish.ts'),
  },
  {
    usage: 'unpublish <environment>',
    summary: 'let no further environment use it',
    flags: ANYWHERE,
    examples: ['unpublish database'],
    notes: `The environments that use it keep it.\n${NAMING}`,
    load: () => import('./unpublish.ts'),
  },
  {
    usage: 'end <environment>',
    summary: 'tear an environment down',
    flags: { ...WAIT, '--force': 'give up on a teardown that fails', ...ANYWHERE, ...PASS_ENV },
    examples: ['end first --wait', 'end --local k3x9w2m7q1za'],
    notes: NAMING,
    load: () => import('./end.ts'),
  },
];

export const CHANGING: Definition[] = [
  {
    usage: 'preview <environment>',
    summary: 'show what an update would do',
    flags: {
      ...SOURCE,
      ...INPUTS,
      '--allow-removal': 'as for "update"; a preview destroys nothing',
      ...OPERATION,
    },
    examples: ['preview first --latest', 'preview first --branch next --input size=large'],
    notes: FOLLOWING,
    load: () => import('./preview.ts'),
  },
  {
    usage: 'update <environment>',
    summary: 'move an environment to another commit or other inputs',
    flags: { ...SOURCE, ...INPUTS, ...REVIEW, ...REMOVAL, ...OPERATION },
    examples: ['update first --latest --review', 'update first --input size=large --limit web1'],
    notes: `Inputs that you leave out keep their values.\n${FOLLOWING}`,
    load: () => import('./update.ts'),
  },
  {
    usage: 'rollback <environment> [revision]',
    summary: 'go back to the blueprint, commits and inputs of an earlier revision',
    flags: { ...REVIEW, ...REMOVAL, ...OPERATION },
    examples: ['rollback first', 'rollback first 3 --review'],
    notes: `By default it goes to the last revision that was deployed in full before the current one.\nRun again, it goes further back. "history" lists the revisions.\n${FOLLOWING}`,
    load: () => import('./rollback.ts'),
  },
  {
    usage: 'action <environment> [name]',
    summary: "run an action, or list the environment's actions",
    flags: {
      '-i, --input <name=value>': "one of the action's parameters; repeat it for more",
      '--inputs <file>': 'its parameters from a YAML or JSON file, which suits secrets',
      '--grain <grain>': 'only on this grain; repeat it for more',
      '--playbook <path>': "in place of a name: a playbook of the --grain's deployed commit",
      ...REVEAL,
      ...OPERATION,
    },
    examples: [
      'action first',
      'action first backup --input keep=14',
      'action first --playbook playbooks/patch.yml --grain web',
    ],
    notes: FOLLOWING,
    load: () => import('./action.ts'),
  },
  {
    usage: 'drift <environment> [grain...]',
    summary: 'check whether what is deployed has been changed from outside',
    flags: {
      '--schedule <cron>': 'do not check now, but at these times',
      '--timezone <name>': "the schedule's; UTC by default",
      '--no-schedule': 'stop checking on a schedule',
      ...OPERATION,
    },
    examples: ['drift first', "drift first --schedule '0 6 * * *' --timezone Europe/Berlin"],
    notes: `It exits with 0 if it finds no drift, with 5 if it does, and with 1 if the check fails.\n${FOLLOWING}`,
    load: () => import('./drift.ts'),
  },
  {
    usage: 'history <environment> [operation]',
    summary: "list an environment's operations, or show one",
    flags: {
      '--kind <kind>': 'only launch, update, reconcile, end, preview, drift_check or action',
      '-n, --count <number>': 'how many to list; 20 by default',
      '-w, --wait': "show the operation's progress until it has finished",
      ...REVEAL,
      ...ANYWHERE,
    },
    examples: ['history first', 'history first --kind update', 'history first k3x9w2m7q1za'],
    notes: NAMING,
    load: () => import('./history.ts'),
  },
  {
    usage: 'changes [environment]',
    summary: 'list what has changed on hosts and resources, newest first',
    flags: {
      '--since <time>': 'from this time on, such as 24h, 7d, 2030-01-31 or 2030-01-31T18:00:00Z',
      '--until <time>': 'before this time',
      '--target <name>': "only this host, or this resource's address",
      '--actor <email>': 'only what this user asked for',
      '-n, --count <number>': 'how many to list; 100 by default',
      ...ANYWHERE,
    },
    examples: ['changes --since 24h', 'changes first --target web1'],
    notes: `With no environment, it lists the whole space's.\n${NAMING}`,
    load: () => import('./changes.ts'),
  },
  {
    usage: 'files',
    summary: 'list the environment files, with their status and errors',
    flags: SERVER,
    examples: ['files'],
    notes: TOKEN,
    load: () => import('./files.ts'),
  },
  {
    usage: 'register <file>',
    summary: 'keep an environment matching a file in git',
    flags: SERVER,
    examples: ['register infra/environments/staging.yaml'],
    notes: `A file is given as REPOSITORY/PATH. Registering it again applies it afresh.\n${TOKEN}`,
    load: () => import('./register.ts'),
  },
  {
    usage: 'unregister <file>',
    summary: 'stop following a file, and leave its environment as it is',
    flags: SERVER,
    examples: ['unregister infra/environments/staging.yaml'],
    notes: TOKEN,
    load: () => import('./unregister.ts'),
  },
];

const OF_WORKFLOW = { '--repository <name>': 'where the workflow is, if several have its name', ...SERVER };

export const WORKFLOWS: Definition[] = [
  {
    usage: 'workflows [environment]',
    summary: "list the space's workflows, or those attached to an environment",
    flags: SERVER,
    examples: ['workflows', 'workflows first'],
    notes: NAMING,
    load: () => import('./workflows.ts'),
  },
  {
    usage: 'enable <workflow>',
    summary: 'attach a workflow to the environments that it matches',
    flags: OF_WORKFLOW,
    examples: ['enable backup'],
    notes: `Its triggers then run it with your rights.\n${TOKEN}`,
    load: async () => ({ act: (await import('./enable.ts')).enable }),
  },
  {
    usage: 'disable <workflow>',
    summary: 'let no further run of a bound workflow start',
    flags: OF_WORKFLOW,
    examples: ['disable backup'],
    notes: TOKEN,
    load: async () => ({ act: (await import('./enable.ts')).disable }),
  },
  {
    usage: 'start <workflow> [environment]',
    summary: 'run a workflow, follow its log, and print its outputs',
    flags: {
      ...INPUTS,
      '--resource <name>': "for the scope env_resource: a host's name, or a resource's address",
      '--grain <grain>': "the resource's grain, if several have its name",
      '--no-wait': "print the run's id and return",
      ...REVEAL,
      ...OF_WORKFLOW,
    },
    examples: ['start report', 'start backup first --input keep=14', 'start restart first --resource web1'],
    notes: `Ctrl-C stops only the waiting. "grainyard end" stops the run.\n${NAMING}`,
    load: () => import('./start.ts'),
  },
  {
    usage: 'runs [workflow]',
    summary: 'list the runs of workflows, newest first',
    flags: {
      '--environment <environment>': 'only those that are bound to it',
      '-n, --count <number>': 'how many to list; 20 by default',
      ...OF_WORKFLOW,
    },
    examples: ['runs', 'runs backup --environment first'],
    notes: `"status", "logs", "outputs" and "end" take a run's id.\n${NAMING}`,
    load: () => import('./runs.ts'),
  },
];
