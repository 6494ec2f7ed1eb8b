import { focusManager } from '@tanstack/react-query';
import { useSyncExternalStore } from 'react';

/** A browser has six connections to a server, so the streams of a hidden tab must close. */
export function useInView(): boolean {
  return useSyncExternalStore(subscribe, () => focusManager.isFocused());
}

function subscribe(listener: () => void): () => void {
  return focusManager.subscribe(listener);
}
