/**
 * Shares out Envoy's memory among webhooks whose signature is not yet known to be right.
 *
 * Envoy cannot be told to pause a body that it has begun to read, so a body reserves all of its length first. Anyone
 * can make such a reservation, so a body keeps it only while it makes use of it, or while nobody else wants it.
 */
import type { Verifier } from './body-check.js';
import { SharedBudget } from './shared-budget.js';

/** Bodies up to this length have a part of the memory to themselves, so they never wait behind longer ones. */
const MODEST_BYTES = 1024 * 1024;
const MODEST_PART = 1 / 8;
/** How often the pace of a body is judged. */
const PERIOD_MS = 500;
/** Bodies share one connection from Envoy. In a period in which it carries this much, a body may be queuing there. */
const BUSY_BYTES = 2 * 1024 * 1024;

export class WebhookMemory {
  private readonly modest: SharedBudget;
  private readonly long: SharedBudget;
  private arrivedInAll = 0;

  /** `timeoutMs` is how long a body may take to arrive. */
  constructor(
    bytes: number,
    private readonly timeoutMs: number,
  ) {
    this.modest = new SharedBudget(bytes * MODEST_PART);
    this.long = new SharedBudget(bytes * (1 - MODEST_PART));
  }

  /** For one body. `note` must be told the length of each piece that arrives. */
  accountFor(trigger: string): Required<Pick<Verifier, 'claim'>> & { note: (bytes: number) => void } {
    let arrived = 0;
    return {
      note: (bytes) => {
        arrived += bytes;
        this.arrivedInAll += bytes;
      },
      claim: (bytes, onReserved, onLagging) => {
        const budget = bytes <= MODEST_BYTES ? this.modest : this.long;
        // At a lower pace, what has been reserved could not arrive in time.
        const leastBytes = (bytes * PERIOD_MS) / this.timeoutMs;
        let timer: NodeJS.Timeout | undefined;
        const watch = (): void => {
          const [since, own, all] = [performance.now(), arrived, this.arrivedInAll];
          timer = setTimeout(() => {
            // A late timer shows that this process has been kept from reading, which is not the sender's fault.
            const wasBusy =
              this.arrivedInAll - all > BUSY_BYTES || performance.now() - since > 1.5 * PERIOD_MS;
            if (!wasBusy && arrived - own < leastBytes && budget.keepsWaiting(trigger)) onLagging();
            else watch();
          }, PERIOD_MS);
        };
        const release = budget.claim(trigger, bytes, () => {
          watch();
          onReserved();
        });
        return () => {
          clearTimeout(timer);
          release();
        };
      },
    };
  }
}
