import type { Problem } from './types.ts';

/** What every failed call throws. Only an abort keeps its own error. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  /** The HTTP status, or 0 when no whole reply came. */
  readonly status: number;
  /** Never empty. */
  readonly problems: Problem[];
  /** From the reply's `Retry-After`. */
  retryAfterMs?: number;

  constructor(status: number, message: string, problems: Problem[], options?: ErrorOptions) {
    super(message, options);
    this.status = status;
    this.problems = problems;
  }
}

export async function readRefusal(response: Response): Promise<ApiError> {
  const body = (await response.json().catch(() => null)) as { message?: unknown; errors?: unknown } | null;
  const error =
    typeof body?.message === 'string' && Array.isArray(body.errors) && body.errors.length > 0
      ? new ApiError(response.status, body.message, body.errors as Problem[])
      : unexpectedReply(response);
  error.retryAfterMs = readRetryAfter(response.headers.get('retry-after'));
  return error;
}

export function unexpectedReply({ status, url }: Response): ApiError {
  const message = `${url} answered ${String(status)}, and not as Grainyard does.`;
  const hint = 'Check the URL, and any proxy in front of the server.';
  return new ApiError(status, message, [
    { name: 'Unexpected reply', code: 'unexpected_reply', message, hint },
  ]);
}

export function unreachable(url: string, cause: unknown): ApiError {
  const message = `Cannot reach ${new URL(url).origin}: ${describeCause(cause)}.`;
  const hint = 'Check the URL, and that the server is running.';
  const problem = { name: 'Server unreachable', code: 'server_unreachable', message, hint };
  return new ApiError(0, message, [problem], { cause });
}

/** Node says only "fetch failed", and keeps the reason underneath. */
function describeCause(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof AggregateError) return describeCause(error.errors[0]);
  return error.cause === undefined ? error.message : describeCause(error.cause);
}

/** The milliseconds that a `Retry-After` header asks for, as seconds or as a time. */
export function readRetryAfter(header?: string | null): number | undefined {
  if (!header) return undefined;
  const ms = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return ms > 0 ? ms : undefined;
}
