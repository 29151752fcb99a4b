import type { FunctionOutput, OutputLine } from '../dashboard/output.js';
import type { Key } from '../fission/objects.js';

const BYTES_PER_FUNCTION = 64 * 1024;
const BYTES_PER_LINE = 4096;
/** What a line costs besides its text, so that empty lines cannot pile up. */
const LINE_OVERHEAD_BYTES = 64;

const costOf = ({ text }: OutputLine): number => Buffer.byteLength(text) + LINE_OVERHEAD_BYTES;

/** The last lines that each function printed, whichever of its processes did. */
export class RecentOutput implements FunctionOutput {
  private readonly kept = new Map<Key, { lines: OutputLine[]; bytes: number }>();
  private readonly loadFailures = new Map<Key, number>();

  add(key: Key, stream: OutputLine['stream'], text: string): void {
    const bytes = Buffer.from(text);
    const cut = bytes.toString('utf8', 0, BYTES_PER_LINE) + (bytes.length > BYTES_PER_LINE ? '…' : '');
    const line = { time: new Date().toISOString(), stream, text: cut };
    const kept = this.kept.get(key) ?? { lines: [], bytes: 0 };
    this.kept.set(key, kept);
    kept.lines.push(line);
    kept.bytes += costOf(line);
    while (kept.bytes > BYTES_PER_FUNCTION) kept.bytes -= costOf(kept.lines.shift() ?? line);
  }

  addLoadFailure(key: Key, message: string): void {
    this.loadFailures.set(key, Date.now());
    this.add(key, 'stderr', message);
  }

  failedToLoadAt(key: Key): number | undefined {
    return this.loadFailures.get(key);
  }

  of(key: Key): OutputLine[] {
    return [...(this.kept.get(key)?.lines ?? [])];
  }
}
