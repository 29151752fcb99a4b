/** How long a guess waits for a load report before it is acted on regardless. */
const DOUBT_MS = 100;

/**
 * How full one pod is on one Envoy. The hook sees its own requests begin and end. The others it can only
 * guess at: a miss raises the guess, and a load report lowers it.
 */
export class Occupancy {
  /** Requests that the hook sent here and that have not ended. */
  hooked = 0;
  unhooked = 0;
  /** From the last load report. */
  inProgress = 0;
  reportedAt = -Infinity;
  /** Hooked requests that began since the last report, which may therefore not be in the next. */
  private recent = 0;
  private reports = 0;
  private guessed = 0;
  private guessedAt = 0;

  get total(): number {
    return this.hooked + this.unhooked;
  }

  /** The part of `unhooked` that no report has borne out yet. */
  get doubtful(): number {
    return performance.now() - this.guessedAt < DOUBT_MS ? this.guessed : 0;
  }

  /** Returns the function that ends the request. */
  begin(): () => void {
    const { reports } = this;
    this.hooked++;
    this.recent++;
    return () => {
      this.hooked--;
      if (reports === this.reports) this.recent--;
    };
  }

  presumeFull(cap: number): void {
    const room = cap - this.total;
    if (room <= 0) return;
    this.guessed = this.doubtful + room;
    this.guessedAt = performance.now();
    this.unhooked += room;
  }

  report(inProgress: number): void {
    this.unhooked = Math.max(0, Math.min(this.unhooked, inProgress - (this.hooked - this.recent)));
    this.inProgress = inProgress;
    this.reportedAt = performance.now();
    this.reports++;
    this.recent = this.guessed = 0;
  }
}
