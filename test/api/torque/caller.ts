import { expect } from 'vitest';
import type { TestServer } from '../../support/server.ts';

/** Calls the API with the headers of Torque's Terraform provider, and gives the body of a reply with that exact status. */
export function callAsTorque(server: TestServer) {
  return async (status: number, method: string, path: string, body?: unknown) => {
    const reply = await server.request(method, path, body, {
      'content-type': 'application/json',
      accept: 'application/json',
      'user-agent': 'terraform-provider-torque',
    });
    expect(reply.status, `${method} ${path}: ${reply.text}`).toBe(status);
    return reply.body;
  };
}
