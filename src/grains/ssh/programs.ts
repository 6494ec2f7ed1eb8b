import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findProgram } from '../sdk/programs.ts';

/** Each program's options that take a value, for getopts. */
const valueOptions = {
  ssh: 'B:b:c:D:E:e:F:I:i:J:L:l:m:O:o:P:p:Q:R:S:W:w:',
  scp: 'c:D:F:i:J:l:o:P:S:X:',
  sftp: 'B:b:c:D:F:i:J:l:o:P:R:S:s:X:',
};

/** Of several -F options only the last counts, so a caller's own file is replaced by a copy that includes ours. */
const script = String.raw`
while getopts ":$options" _; do :; done
left=$OPTIND previous=
for word do
  shift
  left=$((left - 1))
  if [ "$left" -gt 0 ] && [ "$previous" = -F ] && [ -f "$word" ] && [ "$word" != "$config" ]; then
    both=$(mktemp "$config.XXXXXX") || exit 255
    { cat "$word"; printf '\nHost *\nInclude "%s"\n' "$config"; } >"$both"
    word=$both
  fi
  previous=$word
  set -- "$@" "$word"
done
exec "$program" -F "$config" "$@"
`;

/**
 * Makes a folder for the front of PATH, whose programs are OpenSSH's with the run's configuration. No variable
 * could hand that to git, rsync, a script or the ssh inside a ProxyCommand.
 */
export async function writePrograms(parent: string, config: string, path: string): Promise<string> {
  const folder = join(parent, 'bin');
  await mkdir(folder);
  for (const [name, options] of Object.entries(valueOptions)) {
    const program = findProgram(name, path);
    if (!program) continue;
    const variables = `program=${quote(program)} config=${quote(config)} options=${options}`;
    await writeFile(join(folder, name), `#!/bin/sh\n${variables}${script}`, { mode: 0o700 });
  }
  return folder;
}

function quote(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
