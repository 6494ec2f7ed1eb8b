import { expect, test } from 'vitest';
import { readProfile } from '../../src/access/sso/claims.ts';

const read = (claims: object, userInfo = {}) =>
  readProfile({ iss: 'issuer', sub: 'subject', ...claims }, userInfo, 'groups');
const email = 'kit@example.com';

test.each([
  [{ email, email_verified: true }, email],
  [{ email, email_verified: 'true' }, email],
  [{ email, xms_edov: true }, email],
  [{ email }, undefined],
  [{ email, email_verified: 'false' }, undefined],
  [{ email: '\u212Ait@example.com', email_verified: true }, undefined],
])('the verified address in %j is %s', (claims, expected) => {
  expect(read(claims).email).toBe(expected);
});

test("one reply's flag does not verify the other's address", () => {
  expect(read({ email }, { email_verified: true }).email).toBeUndefined();
});

test.each([
  ['one', ['one']],
  [['one', 2, 'nul\0', { name: 'two' }], ['one']],
  [{ one: true }, []],
])('the groups in %j are %j', (groups, expected) => {
  expect(read({ groups }, { groups: ['outranked'] }).groups).toEqual(expected);
});

test.each([
  ['a, b', 'Space Admin', { a: 'space_admin', b: 'space_admin' }],
  ['a,b,c', 'Space Viewer,Chief', { a: 'viewer', b: 'member', c: 'member' }],
  ['a,a,a', 'Chief,space developer,Space Admin', { a: 'developer' }],
  [undefined, 'Space Admin', {}],
])('the spaces %j and the roles %j are paired as in Torque', (space_name, space_role, expected) => {
  expect(Object.fromEntries(read({ space_name, space_role }).roles)).toEqual(expected);
});
