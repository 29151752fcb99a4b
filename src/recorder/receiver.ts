import type { Server, ServerReadableStream } from '@grpc/grpc-js';
import type { Recorders } from '../routing/recorders.js';
import { serviceDefinition, type Decoded } from '../xds/protobuf.js';
import { recordIn, type LogEntry } from './copy.js';
import { redact } from './redaction.js';
import type { WriteQueue } from './write-queue.js';

type Batch = Decoded<'envoy.service.accesslog.v3.StreamAccessLogsMessage'>;
type Stream = ServerReadableStream<Batch, object>;

export interface ReceiverSettings {
  secretHeaders: ReadonlySet<string>;
  /** For a Recorder without a `retentionPolicy`. */
  retentionMs: number;
}

/** Takes the copies that Envoy sends as an access log, and queues them as records. */
export class Receiver {
  private readonly ends = new Set<() => void>();
  private resolveOpened?: () => void;
  private readonly opened = new Promise<void>((resolve) => (this.resolveOpened = resolve));

  constructor(
    private readonly recorders: Recorders,
    private readonly queue: WriteQueue,
    private readonly settings: ReceiverSettings,
  ) {}

  addTo(server: Server): void {
    server.addService(serviceDefinition('envoy.service.accesslog.v3.AccessLogService'), {
      StreamAccessLogs: (stream: Stream, respond: (error: null, response: object) => void) =>
        void this.serve(stream, () => respond(null, {})),
    });
  }

  /** To be called once the Recorders are known. After a restart, copies can come sooner. */
  open(): void {
    this.resolveOpened?.();
  }

  close(): void {
    for (const end of this.ends) end();
  }

  private async serve(stream: Stream, end: () => void): Promise<void> {
    this.ends.add(end);
    try {
      for await (const batch of stream as AsyncIterable<Batch>) {
        await this.opened;
        for (const entry of batch.http_logs?.log_entry ?? []) this.take(entry);
      }
    } catch {
      // Envoy opens another stream for its next batch.
    }
    this.ends.delete(end);
    end();
  }

  private take(entry: LogEntry): void {
    const copy = recordIn(entry);
    const recorders = copy ? this.recorders.selecting(copy.namespace, copy.trigger, copy.function) : [];
    if (!copy || recorders.length === 0) return;
    const { secretHeaders, retentionMs } = this.settings;
    this.queue.add({
      record: redact({ ...copy, recorders: recorders.map(({ name }) => name).sort() }, secretHeaders),
      lists: [...new Set(recorders.map(({ list }) => list))],
      retentionMs: Math.max(...recorders.map((recorder) => recorder.retentionMs ?? retentionMs)),
    });
  }
}
