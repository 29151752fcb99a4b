interface Claim {
  bytes: number;
  onReserved: () => void;
}

/** A fixed number of bytes that callers reserve and release. Claims are served in the order in which they came. */
export class Budget {
  private readonly waiting = new Set<Claim>();
  private readonly reserved = new Set<Claim>();
  private free: number;

  constructor(private readonly total: number) {
    this.free = total;
  }

  get hasWaiters(): boolean {
    return this.waiting.size > 0;
  }

  /** Calls `onReserved` once the bytes are free. The returned function releases them, or withdraws the claim. */
  claim(wanted: number, onReserved: () => void): () => void {
    // A claim for more than the total could never be met, and would block every claim behind it.
    const bytes = Math.min(wanted, this.total);
    const claim = { bytes, onReserved };
    this.waiting.add(claim);
    this.reserve();
    return () => {
      this.waiting.delete(claim);
      if (this.reserved.delete(claim)) this.free += bytes;
      this.reserve();
    };
  }

  private reserve(): void {
    for (const claim of this.waiting) {
      if (claim.bytes > this.free) return;
      this.free -= claim.bytes;
      this.waiting.delete(claim);
      this.reserved.add(claim);
      claim.onReserved();
    }
  }
}
