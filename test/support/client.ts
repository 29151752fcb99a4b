import http from 'node:http';
import net from 'node:net';

/**
 * Sends the path byte for byte, on a connection of its own unless given an agent.
 * Never rejects: a failure sets `error`, and leaves the status 0 if no headers came.
 */
export function send(
  port,
  path,
  { method = 'GET', headers = {}, body, agent = false, signal, host = '127.0.0.1' } = {},
) {
  return new Promise((resolve) => {
    const chunks = [];
    const reply = { status: 0, headers: {}, rawHeaders: [] };
    const finish = (error?) => {
      const bytes = Buffer.concat(chunks);
      const text = bytes.toString();
      resolve({ ...reply, error: error?.code ?? error?.message, bytes, text, json: parseJson(text) });
    };
    const request = http.request({ host, port, path, method, headers, agent, signal }, (response) => {
      Object.assign(reply, {
        status: response.statusCode,
        headers: response.headers,
        rawHeaders: response.rawHeaders,
      });
      response.on('data', (chunk) => chunks.push(chunk));
      response.on('end', finish).on('error', finish);
    });
    request.on('upgrade', ({ statusCode, headers, rawHeaders }, socket) => {
      Object.assign(reply, { status: statusCode, headers, rawHeaders });
      socket.destroy();
      finish();
    });
    request.on('error', finish).end(body);
  });
}

function parseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Writes these bytes, and returns all that comes back before the other side closes. */
export function sendRaw(port, bytes) {
  return new Promise((resolve) => {
    let reply = '';
    const socket = net.connect(port, '127.0.0.1', () => socket.write(bytes));
    socket.setEncoding('latin1').on('data', (chunk) => (reply += chunk));
    socket.on('error', () => {}).on('close', () => resolve(reply));
  });
}

/** How often each value occurs, as `{ value: count }`. */
export function tally(values) {
  const counts = {};
  for (const value of values) counts[value] = (counts[value] ?? 0) + 1;
  return counts;
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** Keeps `callers` requests going. `stop` returns the replies' statuses, or their errors, tallied. */
export function steadyLoad(port, path, callers, options = {}) {
  const agent = new http.Agent({ keepAlive: true });
  const outcomes = [];
  const deadline = Date.now() + 20 * 60_000;
  let stopped = false;
  const running = times(callers, async () => {
    while (!stopped && Date.now() < deadline) {
      const reply = await send(port, typeof path === 'function' ? path() : path, { agent, ...options });
      outcomes.push(
        reply.error ?? (reply.json?.reason ? `${reply.status} ${reply.json.reason}` : reply.status),
      );
    }
  });
  return {
    count: () => outcomes.length,
    async stop() {
      stopped = true;
      await Promise.all(running);
      agent.destroy();
      return tally(outcomes);
    },
  };
}
