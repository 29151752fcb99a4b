interface Claim {
  bytes: number;
  onGrant: () => void;
}

/** Shares out a number of bytes, in the order of asking. */
export class Budget {
  private readonly waiting = new Set<Claim>();
  private readonly granted = new Set<Claim>();

  constructor(private free: number) {}

  /** Calls `onGrant` once there is room. The result gives the room back, or the place in the line. */
  claim(bytes: number, onGrant: () => void): () => void {
    const claim = { bytes, onGrant };
    this.waiting.add(claim);
    this.grant();
    return () => {
      this.waiting.delete(claim);
      if (this.granted.delete(claim)) this.free += bytes;
      this.grant();
    };
  }

  private grant(): void {
    for (const claim of this.waiting) {
      if (claim.bytes > this.free) return;
      this.free -= claim.bytes;
      this.waiting.delete(claim);
      this.granted.add(claim);
      claim.onGrant();
    }
  }
}
