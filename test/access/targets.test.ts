import { expect, test } from 'vitest';
import { pauseAfter } from '../../src/webhooks/attempt.ts';
import { isTargetEntry, mayReach, requireReachable } from '../../src/access/targets.ts';

// These are pure functions: nothing here opens a socket or resolves a name.

test('only public addresses may be reached unasked', () => {
  const special =
    `0.0.0.0 127.0.0.1 127.255.0.9 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 169.254.1.1 100.64.0.1
    192.0.0.8 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 168.63.129.16 :: ::1 fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1
    ::ffff:127.0.0.1 ::ffff:a00:1 ::7f00:1 64:ff9b::a00:1 2002:a00:1:: 2001::1 2001:db8::1`.split(/\s+/);
  expect(special.filter((address) => mayReach('hook.test', address, []))).toEqual([]);
  const open = ['93.184.215.14', '172.32.0.1', '::ffff:93.184.215.14', '2606:2800::1'];
  expect(open.filter((address) => mayReach('hook.test', address, []))).toEqual(open);
});

test.each([
  ['a.test', '10.20.3.4', true],
  ['a.test', '::ffff:10.20.3.4', true],
  ['a.test', '10.21.0.1', false],
  ['a.test', '192.168.0.7', true],
  ['a.test', '192.168.0.8', false],
  ['a.test', 'fd00:1::5', true],
  ['a.test', 'fd00:2::5', false],
  ['portal.internal', '172.16.0.1', true],
  ['portal.internal.', '172.16.0.1', true],
  ['sub.portal.internal', '172.16.0.1', false],
  ['portal.internal.a.test', '172.16.0.1', false],
])('an allowance opens exactly what it names: %s at %s is %s', (host, address, reached) => {
  expect(mayReach(host, address, ['10.20.0.0/16', '192.168.0.7', 'fd00:1::/32', 'Portal.Internal'])).toBe(
    reached,
  );
});

test.each(['2130706433', '0x7f.1', '0177.0.0.1', '127.1', '[::ffff:7f00:1]', '①②⑦.0.0.1'])(
  'loopback spelled as %s is refused',
  (host) => {
    expect(() => requireReachable(new URL(`http://${host}/`), [])).toThrow('has no public address');
  },
);

test('an entry that could be misread is no entry', () => {
  const entries = [
    '10/8',
    '10.0.0',
    '10.0.0.0/33',
    '010.0.0.1',
    '*.internal',
    'http://a',
    'a:80',
    '',
    '::/129',
  ];
  expect(entries.filter(isTargetEntry)).toEqual([]);
});

test('attempts grow further apart and go on for about a day', () => {
  const pauses = Array.from({ length: 100 }, (_, index) => pauseAfter(index + 1)).filter(
    (pause) => pause !== null,
  );
  expect(pauses.slice(0, 3)).toEqual([5, 10, 20]);
  expect(Math.round(pauses.reduce((sum, pause) => sum + pause) / 3600)).toBe(24);
});
