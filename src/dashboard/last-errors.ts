/** Each function's latest errors. They are kept apart, so that other functions' requests do not push them out. */
import { isFailure, type RequestFeed } from '../control-plane/request-feed.js';
import type { Key } from '../fission/objects.js';
import type { Failure, Failures } from '../metrics/failures.js';

const MOST_KEPT = { each: 10, functions: 500 };

export class LastErrors {
  /** The function whose last error is the oldest comes first. */
  private readonly byFunction = new Map<Key, Failure[]>();

  constructor(feed: RequestFeed, failures: Failures) {
    failures.on('failure', (failure) => this.keep(failure));
    feed.on('request', (request) => {
      if (request.status >= 400 && !isFailure(request)) this.keep(request);
    });
  }

  /** Newest first. */
  of(fn: Key): Failure[] {
    return this.byFunction.get(fn) ?? [];
  }

  private keep(error: Failure): void {
    const fn = error.function;
    if (fn === undefined) return;
    const errors = [error, ...this.of(fn)];
    // Refusals give way first, or a stream of them would hide a rare failure.
    const refusal = errors.findLastIndex((one, at) => at > 0 && !isFailure(one));
    if (errors.length > MOST_KEPT.each) errors.splice(refusal, 1);
    this.byFunction.delete(fn);
    this.byFunction.set(fn, errors);
    const [oldest = ''] = this.byFunction.keys();
    if (this.byFunction.size > MOST_KEPT.functions) this.byFunction.delete(oldest);
  }
}
