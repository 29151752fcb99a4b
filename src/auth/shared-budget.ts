import { Budget } from './budget.js';

/**
 * A budget in which no owner has claims for more than half, or for more than one body if that is larger. Its further
 * claims wait in a queue of its own, so another owner never waits behind them.
 */
export class SharedBudget {
  private readonly all: Budget;
  private readonly shares = new Map<string, { budget: Budget; claims: number }>();

  constructor(private readonly total: number) {
    this.all = new Budget(total);
  }

  /** Whether any claim waits for bytes that this owner may have reserved. */
  keepsWaiting(owner: string): boolean {
    return this.all.hasWaiters || this.shares.get(owner)?.budget.hasWaiters === true;
  }

  /** As `Budget.claim`. The returned function must be called exactly once. */
  claim(owner: string, bytes: number, onReserved: () => void): () => void {
    const share = this.shares.get(owner) ?? { budget: new Budget(this.total / 2), claims: 0 };
    this.shares.set(owner, share);
    share.claims++;
    let releaseOfAll: (() => void) | undefined;
    const releaseOfShare = share.budget.claim(
      bytes,
      () => (releaseOfAll = this.all.claim(bytes, onReserved)),
    );
    return () => {
      releaseOfAll?.();
      releaseOfShare();
      if (--share.claims === 0) this.shares.delete(owner);
    };
  }
}
