/** One HTTP call with a time limit. undici's `request` would make a stream and an abort signal, which cost more. */
import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import type { Answer } from './job.js';

export class TimedOut extends Error {}

export interface Response extends Pick<Answer, 'status' | 'body' | 'incomplete'> {
  headers: IncomingHttpHeaders;
}

/**
 * Rejects only if no status has come. It keeps `mostBytes` of the body, but reads all of it, since hanging up could
 * stop the function's work.
 */
export function httpCall(
  dispatcher: Dispatcher,
  request: Dispatcher.DispatchOptions,
  { timeoutMs, mostBytes }: { timeoutMs: number; mostBytes: number },
): Promise<Response> {
  const deadline = Date.now() + timeoutMs;
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    let head: Pick<Response, 'status' | 'headers'> | undefined;
    let timer: NodeJS.Timeout | undefined;
    const finish = (error?: Error): void => {
      clearTimeout(timer);
      if (!head) {
        reject(error ?? new Error('the reply has no status'));
        return;
      }
      const body = Buffer.concat(chunks, Math.min(length, mostBytes));
      const tooLarge = length > mostBytes ? 'too_large' : undefined;
      resolve({ body, incomplete: error ? 'broken_off' : tooLarge, ...head });
    };
    dispatcher.dispatch(request, {
      // Until there is a connection, the dispatcher's own limit for connecting applies.
      onRequestStart(controller) {
        timer = setTimeout(() => controller.abort(new TimedOut()), deadline - Date.now());
      },
      onResponseStart(_, status, headers) {
        if (status >= 200) head = { status, headers };
      },
      onResponseData(_, chunk) {
        if (length < mostBytes) chunks.push(chunk);
        length += chunk.length;
      },
      onResponseEnd: () => finish(),
      onResponseError: (_, error) => finish(error),
    });
  });
}
