/** Every flag of the commands in the table, as commander hands them over. */
export interface Options {
  json?: boolean;
  url?: string;
  space?: string;
  tokenFile?: string;
  /** False for --no-browser. */
  browser?: boolean;
  local?: boolean;
  dataDir?: string;
  passEnv?: string;
  input?: string[];
  inputs?: string;
  file?: string[];
  reference?: string[];
  allSpaces?: boolean;
  name?: string;
  param?: string[];
  params?: string;
  secret?: string[];
  credentials?: string;
  store?: string[];
  root?: string;
  rm?: boolean;
  yes?: boolean;
  reveal?: boolean;
  strict?: boolean;
  repository?: string;
  branch?: string;
  duration?: string;
  envTag?: string[];
  wait?: boolean;
  all?: boolean;
  follow?: boolean;
  deny?: boolean;
  comment?: string;
  force?: boolean;
  tag?: string;
  commit?: string;
  latest?: boolean;
  limit?: string[];
  tags?: string[];
  skipTags?: string[];
  verbose?: number;
  allowRemoval?: boolean;
  review?: boolean;
  grain?: string[];
  playbook?: string;
  /** False for --no-schedule. */
  schedule?: string | false;
  timezone?: string;
  operation?: string;
  kind?: string;
  count?: string;
  since?: string;
  until?: string;
  target?: string;
  actor?: string;
  resource?: string;
  environment?: string;
}

/** Takes the words after the command's name, and gives the exit code. */
export type Action = (words: string[], options: Options) => Promise<number>;

export const EXIT = {
  ok: 0,
  failed: 1,
  refused: 2,
  awaiting: 3,
  noServer: 4,
  drifted: 5,
  interrupted: 130,
} as const;

export const EXIT_HELP = `Exit codes:
  0  done                               4  no server, or it refused the token
  1  a blueprint, grain or tool failed  5  "drift" found drift
  2  a mistaken command or request    130  interrupted
  3  an approval is awaited`;
