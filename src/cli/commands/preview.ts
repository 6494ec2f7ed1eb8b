import type { Action } from './options.ts';
import { requestUpdate } from './update.ts';

export const act: Action = ([idOrName = ''], options) => requestUpdate('preview', idOrName, options);
