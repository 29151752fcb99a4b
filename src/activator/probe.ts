import { messageOf } from '../errors.js';
import { formatHostPort, type HostPort } from '../host-port.js';
import type { Refusal } from './call.js';
import type { DialSettings, PoolContext } from './context.js';

const LONGEST_STEP_MS = 60_000;

function stepMs({ timeoutMs, exponent }: DialSettings, failures: number): number {
  return Math.min(timeoutMs * exponent ** failures, LONGEST_STEP_MS);
}

/** Envoy has one limit for a dial, so it gets all the time that Fission would spend dialling one address. */
export function connectTimeoutMs(dial: DialSettings): number {
  let total = 0;
  const attempts = Math.min(dial.attempts, dial.attemptsPerAddress);
  for (let failures = 0; failures < attempts && total < LONGEST_STEP_MS; failures++)
    total += stepMs(dial, failures);
  return total;
}

export interface ProbeListener {
  reached(address: HostPort): void;
  /** After each failure but the last. */
  failed(): void;
  gaveUp(refusal: Refusal): void;
}

/** Dials an address on Fission's back-off ladder until it answers or the attempts run out. */
export class Probe {
  failures = 0;
  private timer: NodeJS.Timeout | undefined;
  private cancelled = false;

  constructor(
    private readonly context: PoolContext,
    private readonly target: HostPort,
    private readonly listener: ProbeListener,
  ) {
    void this.attempt();
  }

  cancel(): void {
    this.cancelled = true;
    clearTimeout(this.timer);
  }

  private async attempt(): Promise<void> {
    const { network, settings, log } = this.context;
    const step = stepMs(settings.dial, this.failures);
    let address: HostPort;
    try {
      address = await network.resolve(this.target);
      await network.dial(address, step);
    } catch (error) {
      if (this.cancelled) return;
      log.debug(
        { address: formatHostPort(this.target), limitMs: step, cause: messageOf(error) },
        'a dial failed',
      );
      if (++this.failures >= settings.dial.attempts) {
        this.listener.gaveUp(this.refusalFor(error));
        return;
      }
      this.timer = setTimeout(() => void this.attempt(), step * (1 + Math.random() / 5));
      this.listener.failed();
      return;
    }
    if (!this.cancelled) this.listener.reached(address);
  }

  private refusalFor(error: unknown): Refusal {
    return {
      reason: (error as NodeJS.ErrnoException).code === 'ECONNREFUSED' ? 'connection_refused' : 'dial_error',
      message: `could not reach ${formatHostPort(this.target)} in ${this.failures} attempts: ${messageOf(error)}`,
    };
  }
}
