/** A longer pause between two checks means that the process was frozen, or could not reach its database. */
const LONGEST_GAP_MS = 5000;

/** Gives a function to call after each check of the database that succeeds. It says for how many seconds none was missed. */
export function trackUptime(): () => number {
  let since = performance.now();
  let last = since;
  return () => {
    const now = performance.now();
    if (now - last > LONGEST_GAP_MS) since = now;
    last = now;
    return (now - since) / 1000;
  };
}
