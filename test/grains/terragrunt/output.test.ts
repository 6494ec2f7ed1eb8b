import { expect, test } from 'vitest';
import { dropRepeatedErrors } from '../../../src/grains/terragrunt/output.ts';

test.each([1, 7, 1000])(
  "Terragrunt's repeat of a printed state is left out, in chunks of %i bytes",
  (size) => {
    const before = 'Error: é\n  indented\n* Failed to execute "/a b/bridge.py apply" in .\n';
    const whole = Buffer.from(`${before}  {\n    "secret": 1\n  }\n\n* hook failed\n  why\n`);
    const filter = dropRepeatedErrors();
    const shown: Buffer[] = [];
    for (let at = 0; at < whole.length; at += size) shown.push(filter(whole.subarray(at, at + size)));
    expect(Buffer.concat(shown).toString()).toBe(`${before}* hook failed\n  why\n`);
  },
);
