import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useEffect, useRef } from 'react';
import { Failure, Notice } from './notice.tsx';
import { problemsOf } from './problems.ts';
import { useToast } from './toasts.tsx';

/** For the request's `headers`. */
export type OnceHeaders = Record<'idempotency-key', string>;

export interface SubmitOptions<Result> {
  /** Names the request, where its outcome arrives after the component has gone. */
  title?: string;
  /** Shows a result that must be seen, such as a new token. */
  showResult?: (result: Result) => ReactNode;
  /** Not called once the component has gone. */
  onDone?: (result: Result) => void;
  onRefused?: (error: Error) => void;
}

interface Submit<Request> {
  submit: (request: Request) => void;
  isPending: boolean;
  error: Error | null;
}

/** Sends a change once, however often it is clicked or repeated after a lost reply, and never loses its outcome. */
export function useSubmit<Result, Request = void>(
  send: (request: Request, headers: OnceHeaders) => Promise<Result>,
  { title, showResult, onDone, onRefused }: SubmitOptions<Result> = {},
): Submit<Request> {
  const toast = useToast();
  const key = useRef<string>(undefined);
  const isSending = useRef(false);
  const isMounted = useRef(false);
  useEffect(() => {
    isMounted.current = true;
    return () => {
      isMounted.current = false;
    };
  }, []);

  const { mutate, isPending, error } = useMutation({
    // `crypto.randomUUID` is missing over plain HTTP.
    mutationFn: (request: Request) =>
      send(request, {
        'idempotency-key': (key.current ??= crypto.getRandomValues(new Uint32Array(4)).join('-')),
      }),
    onSuccess(result) {
      key.current = undefined;
      if (isMounted.current) onDone?.(result);
      else if (title) toast(title, showResult?.(result) ?? <Notice tone="info">Done.</Notice>);
    },
    onError(refusal) {
      // The key outlasts an edit too: the server then tells whether the attempt without a reply went through.
      if (problemsOf(refusal).some(({ code }) => code === 'idempotency_key_reused')) key.current = undefined;
      if (isMounted.current) onRefused?.(refusal);
      else toast(title ?? 'Your last change', <Failure error={refusal} />);
    },
    onSettled() {
      isSending.current = false;
    },
  });
  function submit(request: Request): void {
    if (isSending.current) return;
    isSending.current = true;
    mutate(request);
  }
  return { submit, isPending, error };
}
