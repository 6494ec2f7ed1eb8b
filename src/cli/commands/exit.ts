export const EXIT = { ok: 0, failed: 1, refused: 2, awaiting: 3, noServer: 4, interrupted: 130 } as const;

export const EXIT_HELP = `Exit codes:
  0  done                               3  an approval is awaited
  1  a blueprint, grain or tool failed  4  no server, or it refused the token
  2  a mistaken command or request    130  interrupted`;
