import { afterAll, afterEach, vi } from 'vitest';
import { cleanUp } from './cleanup.ts';

afterEach(() => {
  vi.unstubAllEnvs();
});
afterAll(cleanUp);
