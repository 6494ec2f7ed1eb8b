/** A log keeps its start and its end, which with the lines between them stay within 50 MiB. */
export const LOG_HEAD_BYTES = 48 * 2 ** 20 - 1024;
export const LOG_TAIL_BYTES = 2 * 2 ** 20;
