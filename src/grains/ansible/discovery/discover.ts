import { listNames } from '../../../blueprint/suggest.ts';
import type { Asset, CommitFiles } from '../../sdk/discovery.ts';
import { looksSecret } from '../../sdk/secrets.ts';
import { followPlaybooks, type Playbook, type Reach } from './follow.ts';
import { wireHosts } from './hosts.ts';
import { readPlaybook } from './steps.ts';
import { readVariables, type Variables } from './variable-files.ts';

/** Playbooks that share their reads of other files. Only one group's findings are in memory at a time. */
const GROUP_SIZE = 200;
const MAX_OUTPUTS = 200;

/** Hidden folders hold other tools' files, and an installed collection's playbooks are not the repository's own. */
const FOREIGN = /(^|\/)(\.|ansible_collections\/)/;

export async function* discover(files: CommitFiles): AsyncGenerator<Asset> {
  const candidates = [...files.paths].filter((path) => /\.ya?ml$/.test(path) && !FOREIGN.test(path));
  let group: Playbook[] = [];
  for await (const { path, text } of files.read(candidates)) {
    const steps = readPlaybook(text);
    if (steps) group.push({ path, steps });
    if (group.length < GROUP_SIZE) continue;
    yield* describeGroup(group, files);
    group = [];
  }
  yield* describeGroup(group, files);
}

async function* describeGroup(playbooks: Playbook[], files: CommitFiles): AsyncGenerator<Asset> {
  const variablesOf = await readVariables(
    playbooks.map(({ path }) => path),
    files,
  );
  for (const [path, reach] of await followPlaybooks(playbooks, files))
    yield describe(path, reach, variablesOf(path));
}

function describe(path: string, reach: Reach, { inputs, broken }: Variables): Asset {
  // An input is an extra variable, which would outrank what the playbook assigns as it runs.
  const offered = inputs.filter(({ name }) => !reach.assigned.has(name));
  const outputs = [...reach.exports].slice(0, MAX_OUTPUTS).map(([name, certain]) => ({
    name,
    sensitive: looksSecret(name),
    optional: !certain || reach.endsEarly,
  }));
  const note = `No inputs come from ${listNames(broken)}, which could not be read as YAML.`;
  return { path, outputs, ...wireHosts(reach, offered), ...(broken.length > 0 && { note }) };
}
