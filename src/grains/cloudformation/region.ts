import { Refusal } from '../../problem.ts';

/** A region becomes part of a host's name, so nothing else may pass for one. */
export function checkRegion(region: string, subject: string): string {
  if (/^[a-z]{2,4}(-[a-z]{1,20}){1,3}-\d{1,2}$/.test(region)) return region;
  throw new Refusal('invalid', {
    code: 'invalid_region',
    message: `${subject} does not give the name of an AWS region.`,
    hint: 'Set the grain\'s "region" to one, such as eu-west-1.',
    path: 'region',
  });
}
