import type { Outcome } from '../kind.ts';

export function execute(): Promise<Outcome> {
  return Promise.reject(new Error('Terraform grains cannot run yet'));
}
