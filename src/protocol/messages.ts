import { z } from 'zod';
import { stringifyJson } from '../json-text.ts';
import { isJsonObject, type Json, type JsonObject } from '../json.ts';

// What an agent sends. The server parses each message with its schema before acting on it.

export const PROTOCOL_VERSION = 3;

const MIB = 2 ** 20;

/** A log keeps its start and its end, which with the lines between them stay within 50 MiB. */
export const LOG_HEAD_BYTES = 48 * MIB - 1024;
export const LOG_TAIL_BYTES = 2 * MIB;
export const MAX_OUTPUT_BYTES = MIB;
export const MAX_STATE_BYTES = 128 * MIB;
export const MAX_POLICY_INPUT_BYTES = 32 * MIB;
export const MAX_CHANGES = 10_000;
export const MAX_RESOURCES = 10_000;
/** Stands for a diff or an attribute that is too long to store. */
export const LEFT_OUT = '(too long to show)';

export const TASK_STATUSES = ['ok', 'failed', 'ignored', 'skipped', 'unreachable'] as const;

const count = z.int().min(0);
/** One that fits a column. */
const smallCount = count.max(2 ** 30);
export const seconds = z.number().min(0).max(4000);
/** Text that Postgres can store and index. */
export const name = z
  .string()
  .max(500)
  .refine((text) => !/\p{Cc}|\p{Cs}/u.test(text), 'must be one line');
const names = z.array(name).max(100);
const json = z.custom<Json>((value) => value !== undefined);
const isolation = z.enum(['namespaces', 'landlock', 'none', 'off', 'pod']);

export const problem = z.object({
  code: name,
  message: z.string().max(10_000),
  hint: z.string().max(10_000).optional(),
  path: z.string().max(10_000).optional(),
  line: count.optional(),
  column: count.optional(),
});

export const registration = z.object({
  protocolVersion: z.literal(PROTOCOL_VERSION),
  id: z.uuid(),
  host: name,
  pid: smallCount,
  version: name,
  slots: smallCount,
  busy: smallCount,
  isolation,
  draining: z.boolean(),
  /** A version is null until the program has answered. */
  tools: z.array(z.object({ name, path: z.string().max(5000), version: name.nullable() })).max(1000),
  /** The kinds for which it has no tool. */
  missingKinds: names,
  /** The process counts as alive for this long. */
  seconds,
});

export const claimRequest = z.object({
  /** Random. Sending it again gives the same run again, so a claim whose reply was lost can be repeated. */
  key: z.uuid(),
  leaseSeconds: seconds,
  /** For how long after its lease the agent goes on with a run, in case the servers are merely restarting. */
  offlineSeconds: seconds.int().optional(),
  /** How long to wait for a run, if none may start now. */
  waitSeconds: seconds,
  isolation,
  missingKinds: names,
});

/** The ids of runs and environments that an agent has files of. */
export const keptIds = z.object({ runs: z.array(name), environments: z.array(name) });

const state = z
  .string()
  .refine((text) => Buffer.byteLength(text) <= MAX_STATE_BYTES, 'is over the limit of 128 MiB');

/** Counts up within a run, so that a write which was delayed or repeated on its way undoes no later one. */
const sequence = smallCount;

export const savedState = z.object({ state, sequence });

/** What an agent found in the workspace of a run that it no longer holds. */
export const recovery = z.object({
  runId: name,
  state: state.optional(),
  processesStopped: z.boolean(),
});

/** `offset` counts all of the run's output, which makes repeating a write harmless. */
export const output = z.object({
  offset: count,
  data: z.union([
    z.custom<Uint8Array>((data) => data instanceof Uint8Array),
    z.string().transform((text): Uint8Array => Buffer.from(text, 'base64')),
  ]),
});

/** One task on one host. */
const task = z.object({
  play: z.string(),
  task: z.string(),
  action: z.string(),
  host: z.string(),
  status: z.enum(TASK_STATUSES),
  changed: z.boolean(),
  durationMs: z.number(),
  ranOn: z.enum(['control_node', 'managed_node', 'unknown']),
  connection: z.string().nullable(),
  delegatedTo: z.string().nullable(),
  interpreter: z.string().nullable(),
});

/** A line of known_hosts. `host` is `name` or `[name]:port`, and `key` is in base64. */
const hostKey = z.object({
  host: name.regex(/^\S+$/),
  type: name.regex(/^[\w@.-]+$/),
  key: z
    .string()
    .max(20_000)
    .regex(/^[\w+/=]+$/),
});

/** `offset` is how many of the run's tasks come before these. */
const taskBatch = z.object({ offset: smallCount, items: z.array(task) });

export const report = z
  .object({
    tasks: taskBatch,
    hostKeys: z.array(hostKey).max(100_000),
    /** To be masked in the environment's later runs too. */
    secrets: z.array(z.string()),
    /** What the grain's deploys resolved to, in place of the earlier record. */
    deployment: z.object({ record: json, sequence }),
    /** Where all the grain's runs work from now on, unless that is settled already. */
    workspacePath: z
      .string()
      .max(5000)
      .regex(/^\/[^\0]*\/runs\/[\da-f]+$/),
  })
  .partial();

export const stateClaim = z.object({
  /** Digests of what identifies the state. Claims that have one in common are on the same state. */
  keys: names,
  isShared: z.boolean(),
  /** What the backend holds; absent if nothing was ever applied there. */
  found: z.object({ hasResources: z.boolean(), outputs: z.custom<JsonObject>(isJsonObject) }).optional(),
});

/** What a kind shows to the policies, as the text of a JSON object. */
export const policyDocument = z
  .string()
  .refine((text) => Buffer.byteLength(text) <= MAX_POLICY_INPUT_BYTES, 'is over the limit of 32 MiB');

/** A policy that answers `Manual`. */
const manualAnswer = z.object({ policy: z.string(), reason: z.string().optional() });
export type ManualAnswer = z.infer<typeof manualAnswer>;

/** An output is never the author's own text, so templates must treat it as supplied. */
const value = z.object({
  data: json,
  supplied: z.literal(true),
  sensitive: z.boolean(),
  unknown: z.literal(true).optional(),
});
const values = z.record(z.string(), value);

const grainOutputs = z.object({
  outputs: values.refine(
    (all) => Buffer.byteLength(stringifyJson(Object.values(all).map(({ data }) => data))) <= MAX_OUTPUT_BYTES,
    'are over the limit of 1 MiB',
  ),
  commands: z.record(z.string(), z.object({ outputs: values, output: value.optional() })).optional(),
});

/** What a run changed, or what a dry run found that a real one would. */
const change = z.object({ target: z.string(), summary: z.string(), diff: z.string().optional() });

/** Something that a deploy made or touched. */
const resource = z.object({
  name: z.string(),
  type: z.string(),
  attributes: z.array(z.object({ name: z.string(), value: z.string() })),
});

/** How a run ended, with its secrets masked. */
export const runResult = z.object({
  status: z.enum(['succeeded', 'failed', 'cancelled', 'timed_out', 'interrupted']),
  exitCode: z.int32().optional(),
  error: problem.optional(),
  warnings: z.array(problem).max(10_000).optional(),
  outputs: grainOutputs.optional(),
  /** The texts in its outputs that are declared sensitive. */
  secrets: z.array(z.string()).optional(),
  plan: z
    .object({ summary: z.string(), saved: z.string(), manual: z.array(manualAnswer).optional() })
    .optional(),
  stale: z.boolean().optional(),
  isRefused: z.boolean().optional(),
  changedNothing: z.boolean().optional(),
  isPartial: z.boolean().optional(),
  isLeftOut: z.boolean().optional(),
  /** Apart from those that its tasks tell of. */
  changes: z.array(change).max(MAX_CHANGES).optional(),
  note: z.string().optional(),
  resources: z.array(resource).max(MAX_RESOURCES).optional(),
  /** The last output of a run whose log fits in its head. Sending it here saves a call. */
  logEnd: output.optional(),
  /** The same for its last tasks. */
  tasksEnd: taskBatch.optional(),
});

export type Registration = z.infer<typeof registration>;
export type ClaimRequest = z.infer<typeof claimRequest>;
export type KeptIds = z.infer<typeof keptIds>;
export type Recovery = z.infer<typeof recovery>;
export type SavedState = z.infer<typeof savedState>;
export type Output = z.infer<typeof output>;
export type TaskResult = z.infer<typeof task>;
export type TaskBatch = z.infer<typeof taskBatch>;
export type HostKey = z.infer<typeof hostKey>;
export type Report = z.infer<typeof report>;
export type StateClaim = z.infer<typeof stateClaim>;
export type OutputValue = z.infer<typeof value>;
export type GrainOutputs = z.infer<typeof grainOutputs>;
export type Change = z.infer<typeof change>;
export type Resource = z.infer<typeof resource>;
export type RunResult = z.infer<typeof runResult>;
