import { createHash } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocketServer } from 'ws';

/**
 * A function that echoes each request as JSON, and each WebSocket message. In the query, `ms` sleeps,
 * `status` sets the status, `chunk` sends a byte first, and `hold` waits for `release`.
 */
export class Pod {
  /** `{ method, path, headers, rawHeaders, connection }` for every request so far. */
  requests = [];
  inFlight = 0;
  peak = 0;
  /** Requests that wait for `release`, oldest first. */
  held = [];
  /** Replaces the echo when set. */
  handler;
  #connections = new Set();

  constructor(host = '127.0.0.1', port = 0) {
    this.host = host;
    this.port = port;
    this.server = http.createServer(
      { keepAliveTimeout: 0, requestTimeout: 0, maxHeaderSize: 2 ** 21 },
      (request, response) => this.#serve(request, response),
    );
    this.server.on('connection', (socket) => {
      this.#connections.add(socket);
      socket.on('close', () => this.#connections.delete(socket));
    });
    this.sockets = new WebSocketServer({ server: this.server });
    this.sockets.on('error', () => {});
    this.sockets.on('connection', (socket, request) => {
      this.#record(request);
      socket.on('error', () => {}).on('message', (data, binary) => socket.send(data, { binary }));
    });
  }

  /** As the executor spells it. */
  get address() {
    return `${this.host}:${this.port}`;
  }

  /** After `close` it listens on the same port again. */
  async listen() {
    await once(this.server.listen({ host: this.host, port: this.port, backlog: 4096 }), 'listening');
    this.port = this.server.address().port;
    return this;
  }

  close() {
    this.server.close();
    for (const socket of this.#connections) socket.destroy();
  }

  release(count = Infinity) {
    for (const resume of this.held.splice(0, count)) resume();
  }

  #record({ method, url: path, headers, rawHeaders, socket }) {
    const record = { method, path, headers, rawHeaders, connection: socket.remotePort };
    this.requests.push(record);
    return record;
  }

  #serve(request, response) {
    const record = this.#record(request);
    this.peak = Math.max(this.peak, ++this.inFlight);
    // Counted out before the reply is written, so that a prompt next request is not seen as an overlap.
    let counted = true;
    const leave = () => {
      if (counted) this.inFlight--;
      counted = false;
    };
    response.on('close', leave);
    if (this.handler) this.handler(request, response);
    else this.#echo(request, response, record, leave).catch(() => response.destroy());
  }

  async #echo(request, response, record, leave) {
    const query = new URLSearchParams(request.url.split('?')[1]);
    const hash = createHash('sha256');
    let bodyLength = 0;
    for await (const chunk of request) {
      hash.update(chunk);
      bodyLength += chunk.length;
    }
    response.statusCode = Number(query.get('status') ?? 200);
    response.setHeader('content-type', 'application/json');
    if (query.has('chunk')) response.write('\n');
    if (query.has('ms')) await sleep(Number(query.get('ms')), undefined, { ref: false });
    if (query.has('hold')) await new Promise((resolve) => this.held.push(resolve));
    leave();
    response.end(
      JSON.stringify({ pod: this.address, ...record, bodyLength, bodySha256: hash.digest('hex') }),
    );
  }
}
