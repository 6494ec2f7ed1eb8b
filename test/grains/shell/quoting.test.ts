import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { execute } from '../../../src/grains/shell/execute.ts';
import { createWorkspace } from '../../support/grain.ts';
import { deploying, prepareShell, readShell, runShell } from './grain.ts';

/** Each prints `<VALUE>`, or what stands beside it. */
const quotings: [code: string, printed?: string][] = [
  ['printf %s \\<§\\>'],
  ['set -- §; printf "<%s>$#" "$1"', '<§>1'],
  ["printf %s '<§>'"],
  ['printf %s "<§>"'],
  ["printf %s $'\\'<§>\\t'", "'<§>\t"],
  ['printf %s "it\'s <§>" \'"§\'', 'it\'s <§>"§'],
  ['printf %s "<DOMAIN\\§>" \\§', '<DOMAIN\\§>§'],
  ['x=§; export y=§; printf %s "$x$y" "$x"§', '§§§§'],
  ['printf %s "$(printf %s \\<§\\> "<§>" \'<§>\')"', '<§><§><§>'],
  ["printf %s \"$(case a in a) printf %s '<§>';; esac)'§'\"", "<§>'§'"],
  ['x=`printf %s \\\\<§\\\\> "<§>" \'<§>\'`; printf %s "$x"', '<§><§><§>'],
  ['printf %s "`printf %s § \\"<§>\\"`"', '§<§>'],
  ['x=`y=\\`printf %s "<§>"\\`; printf %s "$y"`; printf %s "$x"'],
  ['printf %s ${none:-§} ${none:-"§"} ${none:-\'§\'}', '§§§'],
  ['printf %s "${none:-§}" "${none:-"§"}" "${none:-\'§\'}"', "§§'§'"],
  ['x=§end; printf %s "${x#§}" "${x#\'§\'}"; x=-; printf %s "${x/-/§}"', 'endend§'],
  ['x=§end; cat <<EOF\n${x#§} ${none:-"§"} `printf %s "§."`\nEOF', 'end § §.\n'],
  ['a=(§ "§"); printf %s "${#a[@]}${a[0]}${a[1]}"', '2§§'],
  ['declare -A m=([k§]=1); m[k§]=§; printf %s "${m[k§]}"', '§'],
  ['[[ § == "§" && x§ =~ ^(x§)$ ]] && [ § = \'§\' ] && case § in §) printf same;; esac', 'same'],
  ["# it's §\nprintf %s '<§>' # §"],
  ['cat <<<§; cat <(printf %s §)', '§\n§'],
  ["cat <<EOF\n§\n\"§\" '§' \\$x ${none:-§} $(printf %s '§.')\nEOF", '§\n"§" \'§\' $x § §.\n'],
  ["cat <<'EOF'\n§\n$HOME `x` \\§ \\\nEOF", '§\n$HOME `x` \\§ \\\n'],
  ['cat <<-"A B"; cat <<-C\n\t§\n\tA B\n\t§\n\tC', '§\n§\n'],
  ['x=$(cat <<\\EOF\nit\'s <§>\nEOF\n); printf %s "$x"', "it's <§>"],
];

const fragments = [
  ...[
    '$(touch ran)',
    '`touch ran`',
    '; touch ran;',
    'a[$(touch ran)]',
    '\nEOF\ntouch ran\n',
    '\n__grainyard_end\n',
  ],
  ...[
    '${HOME}',
    '{{ 1 }}',
    '{a,b}',
    "$'",
    '\\\n',
    '-n',
    '$&',
    ...Array.from('\'"\\`$(){}*?~#&|!< \t\r\n\x01\x7fé😀'),
  ],
];
const values = fc
  .array(
    fc.oneof(
      { weight: 4, arbitrary: fc.constantFrom(...fragments) },
      fc.string({ unit: 'binary', maxLength: 4 }),
    ),
  )
  .map((parts) => parts.join('').replaceAll('\0', ''));

describe('a value in a command', () => {
  it.each(['C', 'C.UTF-8'])(
    'arrives byte for byte and runs nothing, in every quoting (%s)',
    async (locale) => {
      const { workspace, log } = await createWorkspace({ env: { LC_ALL: locale } });
      const spec = deploying(
        quotings
          .map(([code]) => `{ ${code}\nprintf '\\0'; } >>printed`)
          .join('\n')
          .replace(/^/, ': >printed\n'),
      );
      const check = async (value: string): Promise<void> => {
        const { job } = prepareShell(spec, value) ?? expect.unreachable();
        await execute(job, { ...workspace, credentials: [] });
        const printed = (await readFile(join(workspace.home, 'printed'), 'utf8')).split('\0');
        expect(
          quotings.map(([code], index) => [code, printed[index]]),
          log(),
        ).toEqual(quotings.map(([code, expected = '<§>']) => [code, expected.replaceAll('§', () => value)]));
        expect(await readdir(workspace.home)).toEqual(['printed']);
      };
      const examples = [[''], [fragments.join('')]] as [string][];
      await fc.assert(fc.asyncProperty(values, check), {
        seed: locale.length,
        numRuns: 40,
        examples,
        endOnFailure: true,
      });
      await workspace.close();
    },
  );

  it("is one word when it is the author's default, and code with | raw", async () => {
    const inputs = { v: { data: 'echo a   b', supplied: false, sensitive: false } };
    const spec = deploying({ name: 'c', command: 'echo §; {{ .inputs.v | raw }}' });
    const { outcome } = await runShell(prepareShell(spec, '', 'deploy', { inputs }));
    expect(outcome.commands?.c?.output).toBe('echo a   b\na b');
  });

  const arithmetic = [
    'echo $(( § + 1 ))',
    'echo "$[§ + 1]"',
    '(( x = "§" + 1 )); echo $x',
    'for ((i = 0; i <= §; i++)); do :; done; echo $i',
    'let "x = § + 1"; echo $x',
    "if [[ -n a && '§' -gt 1 ]]; then echo 3; fi",
    'function f { [[ § -gt 1 ]] && echo 3; }; f',
    'for ((i = 0; i < 1; i++)) do command -p let x=§+1; done; echo $x',
    'echo $(( $(echo §) + 1 ))',
    'x=1234; echo ${x:§:1}',
    'a=(1 2 3); echo "${a[§]}"',
    'b[1 + §]=x; echo ${!b[@]}',
    'a=([§+1]=x); echo ${!a[@]}',
    'declare -i n; n=§+1; echo $n',
    'n=§; m="$n"; echo $((m + 1))',
    'for n in §; do [[ $n -eq 2 ]] && echo 3; done',
    'set -- {0..§}; echo $#',
    'cat <<EOF\n$((§ + 1))\nEOF',
    'echo 3 2>&1 >&§',
    'echo $((FROM_ENV + 1))',
  ];
  const envVars = { 'env-vars': { FROM_ENV: '§' } };

  it.each(arithmetic)('must be a number in %s', (code) => {
    expect(() => prepareShell({ ...deploying(code), ...envVars }, 'a[$(touch ran)]')).toThrow(
      /must be a number/,
    );
  });

  it('counts as a number in arithmetic', async () => {
    const spec = { ...deploying({ name: 'c', command: arithmetic.join('\n') }), ...envVars };
    const { outcome } = await runShell(prepareShell(spec, 2));
    expect(outcome.commands?.c?.output?.split('\n')).toEqual(arithmetic.map(() => '3'));
  });

  it.each([
    '[ § -gt 1 ]',
    'x=§; echo $(( ${#x} + 1 ))',
    'n=$(echo § | wc -c); echo $((n + 1))',
    'x=§; [[ $(echo "$x" | wc -c) -gt 1 ]]',
    '[ -n § ] && a[0]=§',
    'read -r -p § answer <<<§',
    'export "A=§" B=§; printf "§\\n"',
    'echo "\\$§" \'$((§))\'',
  ])('may be any text in %s', (code) => {
    expect(prepareShell(deploying(code), 'any text')?.job.commands).toHaveLength(1);
  });

  it.each([
    ['cat <<§\nx', "in a here-document's delimiter"],
    ['echo "$§"', 'right after "$"'],
    ['echo ${A_§}', "in a variable's name"],
    ['export §=1', "in a variable's name"],
    ['if true; then read -r §; fi', "in a variable's name"],
    ['unset §', "in a variable's name"],
    ['printf -v § x', "in a variable's name"],
    ['[[ -v § ]]', "in a variable's name"],
    ['declare -n x=§', "in a variable's name"],
    ['[ § § ]', 'where "[" may take it'],
    ['printf § x', 'where "printf" may take it'],
    ['declare -a x=§', 'in text that "declare" reads as an array'],
    ['declare -a x="(§)"', 'in text that "declare" reads as an array'],
    ["echo $'\\§'", 'after a backslash'],
  ])('is refused by validation in %s', (code, where) => {
    const [error, ...others] = readShell(deploying(code)).errors;
    expect(error).toMatchObject({
      code: 'unsafe_position',
      path: 'grains.it.spec.activities.deploy.commands[0]',
    });
    expect(error?.message).toContain(`{{ .inputs.v }} stands ${where}`);
    expect(others).toEqual([]);
  });

  it.each(['$(', '( ', '$((', '${a:-', '<<E\n$('])('is refused under thousands of %j', (opener) => {
    expect(readShell(deploying(`${opener.repeat(5000)} §`)).errors).toMatchObject([
      { code: 'nesting_too_deep' },
    ]);
  });

  it('gets a suggestion of | raw where it stands as a whole command', () => {
    const warn = (code: string) => readShell(deploying(code)).warnings.map(({ hint }) => hint);
    expect(warn('cd /tmp && §')).toEqual([expect.stringContaining('| raw')]);
    expect(['{{ .inputs.v | raw }}', '§ --version', 'case a in §) ;; esac'].flatMap(warn)).toEqual([]);
  });

  it('is found in any text, also one that bash would not accept', () => {
    const tokens = [
      '§',
      '§',
      '<<',
      'E',
      '\n',
      '$(',
      '((',
      '${',
      '[[ ',
      ' ]]',
      'a=(',
      'a[',
      ']=',
      'case ',
      ':-',
      '..',
    ];
    const code = fc.array(fc.constantFrom(...tokens, ...Array.from('\'"`\\$()}#;<>& ')), {
      maxLength: 20,
      size: 'max',
    });
    fc.assert(
      fc.property(code, (parts) => {
        const spec = deploying(parts.join(''));
        fc.pre(
          readShell(spec).errors.every((error) => !/^(unsafe_position|invalid_template)$/.test(error.code)),
        );
        expect(prepareShell(spec, 1)?.job.commands[0]?.code).not.toContain('\0');
      }),
      { seed: 1, numRuns: 400 },
    );
  });
});
