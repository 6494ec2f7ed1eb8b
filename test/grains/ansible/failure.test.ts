import { expect, test } from 'vitest';
import type { AnsibleEvent } from '../../../src/grains/ansible/events.ts';
import { explainFailure } from '../../../src/grains/ansible/failure.ts';

test("a refused login names the user's own missing key, and none of ssh's asides", () => {
  const message = [
    "Task failed: Failed to connect to the host via ssh: Warning: Permanently added 'web' (ED25519) to the list of known hosts.",
    'no such identity: /run/home/.ssh/id_ed25519: No such file or directory',
    'no such identity: /run/home/.ssh/id_rsa: No such file or directory',
    'no such identity: deploy.pem: No such file or directory',
    'deploy@web: Permission denied (publickey).',
  ].join('\r\n');
  const failure = { event: 'failure', task: 'ping', host: 'web', message, otherHosts: 0, unreachable: true };
  const events = [failure as AnsibleEvent];
  expect(explainFailure({ exitCode: 4, events, log: '', isolated: true })).toEqual({
    code: 'host_unreachable',
    message:
      'Task "ping" could not reach web: Failed to connect to the host via ssh: no such identity: deploy.pem: No such file or directory\r\ndeploy@web: Permission denied (publickey).',
    hint: expect.stringContaining('web refused the key'),
  });
});
