import { once } from 'node:events';
import { composeBanner } from './banner.ts';
import { startInstance } from './instance.ts';
import type { Settings } from './settings.ts';
import { listenForStop } from './signals.ts';

/** Serves until told to stop. A signal during the start simply ends the process, which every step survives. */
export async function serve(settings: Settings): Promise<void> {
  const instance = await startInstance(settings);
  const stopped = once(listenForStop(), 'abort').then(() => undefined);
  console.log(composeBanner(instance, settings.dataDir));

  const failure = await Promise.race([stopped, instance.failure]);
  // Without its database the server can record nothing, so it exits as in a crash, to be started again.
  if (failure) throw failure;
  console.log('Stopping when the runs under way have finished. Signal again to interrupt them.');
  await instance.close();
}
