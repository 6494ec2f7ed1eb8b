import { focusManager } from '@tanstack/react-query';
import { useSyncExternalStore } from 'react';

/** A hidden tab asks for nothing, and catches up when it is shown. */
export function useInView(): boolean {
  return useSyncExternalStore(subscribe, () => focusManager.isFocused());
}

function subscribe(listener: () => void): () => void {
  return focusManager.subscribe(listener);
}
