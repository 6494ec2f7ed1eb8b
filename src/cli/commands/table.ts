import type { Action } from './options.ts';

export interface Definition {
  usage: string;
  summary: string;
  /** By flag. One whose value is a `<name=…>` or a `<variable>` may be repeated. */
  flags: Record<string, string>;
  examples: string[];
  notes?: string;
  /** Loaded late, so that each command starts with only what it needs. */
  load(): Promise<{ act: Action }>;
}

const INPUTS = {
  '-i, --input <name=value>': 'an input; repeat it for more',
  '--inputs <file>': 'inputs from a YAML or JSON file, which suits secrets',
  '--name <name>': "the environment's name",
};
const DATA_DIR = { '--data-dir <folder>': "Grainyard's data directory (GRAINYARD_DATA_DIR)" };
const PASS_ENV = { '--pass-env <names>': 'further variables that local runs inherit (GRAINYARD_PASS_ENV)' };
const SERVER = {
  '--url <url>': 'the server; http://127.0.0.1:8080 by default (GRAINYARD_URL)',
  '--space <name>': '"default" by default (GRAINYARD_SPACE)',
  '--token-file <file>': 'holds the token, in place of GRAINYARD_TOKEN',
  ...DATA_DIR,
};
const ANYWHERE = { '--local': 'the environments of "grainyard run", not a server\'s', ...SERVER };
const WAIT = { '-w, --wait': 'show progress until it settles; --local always does' };
const REVEAL = { '--reveal': 'show sensitive outputs' };
const TOKEN = "With no token given, a server on this machine gets the data directory's admin token.";
const NAMING = `An environment is given by its id or its name.\n${TOKEN}`;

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
    summary: 'run a blueprint from the working tree, with no server',
    flags: {
      ...INPUTS,
      '--rm': 'end the environment afterwards, even if it failed',
      '-p, --param <name=value>': 'a parameter; repeat it for more',
      '--params <file>': 'parameters from a YAML or JSON file',
      '--secret <variable>': 'a sensitive parameter, from the variable of that name',
      '--credentials <file>': 'a YAML or JSON list of credentials, as the API takes them',
      '--store <name=place>': 'a folder or git URL for a store; any other is the working tree',
      '--root <folder>': 'what source paths start from; by default the parent of blueprints/',
      '-y, --yes': 'give every approval',
      ...REVEAL,
      ...PASS_ENV,
      ...DATA_DIR,
    },
    examples: [
      'run blueprints/web.yaml --input size=small',
      'run blueprints/web.yaml --rm --param region=eu --store library=../library',
    ],
    notes:
      'Uncommitted and untracked files count, and ignored ones do not. Grains run as you,\nwithout isolation. Ctrl-C cancels them and ends the environment.',
    load: () => import('./run.ts'),
  },
  {
    usage: 'validate <file...>',
    summary: 'check blueprints, offline',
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

export const OPERATING: Definition[] = [
  {
    usage: 'launch <blueprint>',
    summary: "launch one of a server's blueprints",
    flags: {
      ...INPUTS,
      '-w, --wait': 'show progress until it settles, then the outputs',
      '--repository <name>': 'where the blueprint is, if several have its name',
      '--branch <name>': 'read the blueprint from this branch',
      '--duration <time>': 'when it ends by itself, in ISO 8601, such as PT2H',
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
    flags: { '-f, --follow': 'go on until the environment settles', ...ANYWHERE },
    examples: ['logs -f first', 'logs first pages'],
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
    summary: 'give the approvals that an environment or one grain awaits',
    flags: { '--deny': 'deny them', '--comment <text>': 'say why', ...WAIT, ...ANYWHERE, ...PASS_ENV },
    examples: ['approve first database --wait'],
    notes: NAMING,
    load: () => import('./approve.ts'),
  },
  {
    usage: 'retry <environment> [grain...]',
    summary: 'retry what failed, or deploy named grains again',
    flags: { ...WAIT, ...ANYWHERE, ...PASS_ENV },
    examples: ['retry first --wait', 'retry first pages'],
    notes: `Grains keep the files that they were launched with.\n${NAMING}`,
    load: () => import('./retry.ts'),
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
