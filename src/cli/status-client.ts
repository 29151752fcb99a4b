/** Asks a status page's API over one connection, which may be a port forwarded by the API server. */
import http from 'node:http';
import https from 'node:https';
import type { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { parseJson } from '../async/envelope.js';

export const ANSWER_MS = 10_000;

const nothing = (): void => undefined;
/** What an agent calls on a socket that it keeps, and a forwarded port lacks. */
const SOCKET_METHODS = { ref: nothing, unref: nothing, setKeepAlive: nothing, setTimeout: nothing };

export class StatusClient {
  private readonly transport: typeof http | typeof https;
  private readonly agent: http.Agent;

  /** With `connect`, `page` only gives the requests their `Host`. */
  constructor(
    private readonly page: URL,
    connect?: () => Promise<Duplex>,
  ) {
    this.transport = page.protocol === 'https:' ? https : http;
    this.agent = new this.transport.Agent({ keepAlive: true, maxSockets: 1 });
    if (!connect) return;
    this.agent.createConnection = (_options, done) => {
      const fail = done as (error: unknown) => void;
      connect().then((stream) => done?.(null, Object.assign(stream, SOCKET_METHODS)), fail);
      return undefined;
    };
  }

  async ask<Reply>(section: string, parameters: Record<string, string | undefined> = {}): Promise<Reply> {
    const url = new URL(`/api/${section}`, this.page);
    for (const [name, value] of Object.entries(parameters))
      if (value !== undefined) url.searchParams.set(name, value);
    const signal = AbortSignal.timeout(ANSWER_MS);
    const [statusCode, body] = await new Promise<[number | undefined, string]>((resolve, reject) => {
      signal.onabort = () => reject(new Error(`no answer in ${ANSWER_MS / 1000} s`));
      this.transport
        .get(url, { agent: this.agent, signal }, (response) => {
          text(response).then((all) => resolve([response.statusCode, all]), reject);
        })
        .on('error', reject);
    });
    const reply = parseJson(Buffer.from(body)) as
      { error?: string; cursor?: string; faults?: unknown } | undefined;
    if (statusCode === 200 && (reply?.cursor ?? reply?.faults)) return reply as Reply;
    throw new Error(
      statusCode !== 404 && typeof reply?.error === 'string'
        ? reply.error
        : 'it is no status page, or that of an older release',
    );
  }

  close(): void {
    this.agent.destroy();
  }
}
