/** HTTP as bytes, for what Node's own client and server would refuse to write or would smooth over. */
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { served, STRICT } from './manifests.js';

/** Every call of `NAME-held` waits in the hook, as a cold one does. After its first, no call of `NAME-warm` does. */
export const heldAndWarm = (name, spec = {}) => [
  ...served(`${name}-held`, spec, STRICT),
  ...served(`${name}-warm`, { requestsPerPod: 100, ...spec }),
];
export const HELD_AND_WARM = ['held', 'warm'];

/** The headers that make a GET a WebSocket's handshake. */
export const HANDSHAKE = {
  connection: 'Upgrade',
  upgrade: 'websocket',
  'sec-websocket-key': `${'A'.repeat(22)}==`,
  'sec-websocket-version': 13,
};

/** A message's first line and header lines. */
export const head = (...lines) => `${lines.flat().join('\r\n')}\r\n\r\n`;

export const chunk = (bytes) =>
  Buffer.concat([Buffer.from(`${bytes.length.toString(16)}\r\n`), bytes, Buffer.from('\r\n')]);
export const LAST_CHUNK = Buffer.from('0\r\n\r\n');

function readChunks(bytes) {
  const parts = [];
  for (let at = 0; ;) {
    const start = bytes.indexOf('\r\n', at) + 2;
    const size = start > 1 ? parseInt(bytes.toString('latin1', at, start), 16) : Infinity;
    at = start + size + 2;
    if (size === 0 || at > bytes.length) return { body: Buffer.concat(parts), whole: at <= bytes.length };
    parts.push(bytes.subarray(start, start + size));
  }
}

/** `whole` is what a client would conclude. `closed` says that the connection has ended, and not by a reset. */
function readReply(bytes, closed) {
  const end = bytes.indexOf('\r\n\r\n');
  if (end < 0) return { status: 0, headers: {}, body: Buffer.alloc(0), whole: false };
  const [first, ...lines] = bytes.toString('latin1', 0, end).split('\r\n');
  const headers = Object.fromEntries(
    lines.map((line) => /^([^:]*): ?(.*)$/s.exec(line)).map(([, name, value]) => [name.toLowerCase(), value]),
  );
  const reply = { status: Number(first.split(' ')[1]), headers, body: bytes.subarray(end + 4) };
  if (headers['transfer-encoding'] === 'chunked') return { ...reply, ...readChunks(reply.body) };
  const length = headers['content-length'];
  return { ...reply, whole: length ? reply.body.length >= Number(length) : closed };
}

/**
 * Writes `request`, and reads one reply, until it is whole or the connection ends.
 * `pace(bytesSoFar)` may give milliseconds for which to stop reading.
 */
export async function exchange(port, request, pace?) {
  const socket = net.connect(port, '127.0.0.1');
  socket.write(request);
  const parts = [];
  let received = 0;
  let declared = 0;
  try {
    for await (const part of socket) {
      parts.push(part);
      received += part.length;
      const pauseMs = pace?.(received);
      if (pauseMs) await sleep(pauseMs);
      if (socket.readableLength > 0 || received < declared) continue;
      const reply = readReply(Buffer.concat(parts), false);
      if (reply.whole) return reply;
      declared = Number(reply.headers['content-length'] ?? 0);
    }
  } catch (error) {
    return { ...readReply(Buffer.concat(parts), false), error: error.code };
  }
  return readReply(Buffer.concat(parts), true);
}

/** A `pace` that stops reading once, when this much has arrived. */
export function stallOnce(atBytes, milliseconds) {
  let stalled = false;
  return (bytes) => {
    if (stalled || bytes < atBytes) return 0;
    stalled = true;
    return milliseconds;
  };
}

/** `framing` is the header line that says how long the body is. */
export const post = (target, framing, body) =>
  Buffer.concat([Buffer.from(head(`POST ${target} HTTP/1.1`, 'Host: a', framing)), body]);

/** Node's sockets give up at a failed write, even if an answer has arrived. */
export const FAILED_WRITE = ['EPIPE', 'ECONNRESET'];

/** The reason in one of the router's errors. */
export const reasonIn = (body) => /"reason":"(\w+)"/.exec(body)?.[1];
