import { z } from 'zod';
import type { Issued } from '../../access/people/tokens.ts';

export const issuedSchema = z
  .object({
    id: z.string(),
    access_token: z.string().describe('Shown only this once.'),
    token_type: z.literal('Bearer'),
    expires_in: z.number().int().describe('Seconds.'),
  })
  .meta({ id: 'IssuedToken' });

export function presentIssued({ id, token, expiresAt }: Issued): z.infer<typeof issuedSchema> {
  return {
    id,
    access_token: token,
    token_type: 'Bearer',
    expires_in: Math.round((expiresAt.getTime() - Date.now()) / 1000),
  };
}
