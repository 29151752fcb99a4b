import { stepMs } from '../fission/dialling.js';
import { messageOf } from '../lib/errors.js';
import { formatHostPort, type HostPort } from '../lib/host-port.js';
import type { PoolContext } from './context.js';
import type { Refusal } from './held-request.js';
import { pause, PROBE_POLL_MS } from './timings.js';

interface ProbeListener {
  /** The probe goes on for as long as this is true. It must be false after `reached` or `gaveUp`. */
  isWanted(): boolean;
  /** Whether a waiter needs the address, so that it is worth dialling between the steps too. */
  isAwaited(): boolean;
  reached(address: HostPort): void;
  /** After each failed step but the last. */
  failed(): void;
  gaveUp(refusal: Refusal): void;
}

/** Dials an address until it answers. It takes the steps of Fission's back-off, and gives up after the last. */
export async function probe(
  { log, network, settings }: PoolContext,
  target: HostPort,
  listener: ProbeListener,
): Promise<void> {
  /** Returns the error, if the address does not answer. */
  async function dial(limitMs: number): Promise<unknown> {
    let address: HostPort;
    try {
      address = await network.resolve(target);
      await network.dial(address, limitMs);
    } catch (error) {
      return error;
    }
    if (listener.isWanted()) listener.reached(address);
    return undefined;
  }

  /** The pauses between steps grow to seconds, so further dials go between them. These do not count as failures. */
  async function poll(): Promise<void> {
    while (listener.isWanted()) {
      await pause(PROBE_POLL_MS);
      if (listener.isWanted() && listener.isAwaited()) await dial(settings.dial.timeoutMs);
    }
  }

  for (let step = 1; listener.isWanted(); step++) {
    const limitMs = stepMs(settings.dial, step - 1);
    const error = await dial(limitMs);
    if (!listener.isWanted()) return;
    const [address, cause] = [formatHostPort(target), messageOf(error)];
    log.debug({ address, limitMs, cause }, 'a dial failed');
    if (step >= settings.dial.attempts) {
      const reason =
        (error as NodeJS.ErrnoException).code === 'ECONNREFUSED' ? 'connection_refused' : 'dial_error';
      listener.gaveUp({ reason, message: `could not reach ${address} in ${step} attempts: ${cause}` });
      return;
    }
    if (step === 1) void poll();
    listener.failed();
    await pause(limitMs * (1 + Math.random() / 5));
  }
}
