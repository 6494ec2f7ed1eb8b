export interface Deadline {
  /** Has no effect once the deadline has passed: by then the run may be another agent's. */
  keepUntil: (seconds: number) => void;
  /** Tells `listener` the seconds that are left, now and at each change. */
  follow: (listener: (seconds: number) => void) => void;
}

/** Holds a run's deadline for its supervisor, which starts only with the first command. */
export function createDeadline(firstSeconds: number | undefined): Deadline {
  const now = (): number => performance.now() / 1000;
  let end = now() + (firstSeconds ?? Infinity);
  let tell: ((seconds: number) => void) | undefined;
  return {
    keepUntil(seconds) {
      if (now() >= end) return;
      end = now() + seconds;
      tell?.(seconds);
    },
    follow(listener) {
      tell = listener;
      listener(end - now());
    },
  };
}
