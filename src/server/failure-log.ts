/** Logs the requests that fail, without letting an outage fill the log. */
import { kindOf } from '../control-plane/request-feed.js';
import type { Logger } from '../lib/logger.js';
import type { Failure } from '../metrics/failures.js';

const PERIOD_MS = 10_000;
const MOST_LINES = { inAll: 20, forAFunction: 4 };

/** In each period, the first failure of each kind gets a line. A last line says how many kinds were left out. */
export function failureLog(log: Logger): (failure: Failure) => void {
  const seen = new Set<string>();
  /** The function of each line in this period. */
  const logged: Failure['function'][] = [];
  const endPeriod = (): void => {
    const kinds = seen.size - logged.length;
    if (kinds > 0)
      log.warn({ kinds }, 'more kinds of request failed than are logged; the status page has them');
    seen.clear();
    logged.length = 0;
  };
  return (failure) => {
    const kind = kindOf(failure);
    if (seen.has(kind)) return;
    if (seen.size === 0) setTimeout(endPeriod, PERIOD_MS).unref();
    seen.add(kind);
    const itsLines = logged.filter((fn) => fn === failure.function).length;
    if (logged.length >= MOST_LINES.inAll || itsLines >= MOST_LINES.forAFunction) return;
    logged.push(failure.function);
    // Each line of the log has a time of its own.
    log.warn({ ...failure, time: undefined }, 'a request failed');
  };
}
