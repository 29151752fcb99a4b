/**
 * Keeps calling until SIGTERM, and then prints by caller how the calls ended. The one argument is the JSON of the callers
 * that bystander.ts describes.
 */
import http from 'node:http';
import http2 from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';
import { send, tally } from './client.js';

const kept = new http.Agent({ keepAlive: true });
const overTls = Object.assign(new http.Agent(), {
  createConnection: ({ host, port }) => tls.connect({ host, port, rejectUnauthorized: false }),
});
let session;

async function overHttp1(agent, port, path, signal) {
  const { status, error } = await send(port, path, { agent, signal });
  return error ?? status;
}

function stream(port, path, signal) {
  if (!session || session.closed || session.destroyed)
    session = http2.connect(`http://127.0.0.1:${port}`).on('error', () => {});
  const call = session.request({ ':path': path }, { signal });
  return new Promise((resolve) => {
    let status;
    call
      .on('response', (headers) => (status = headers[':status']))
      .on('error', () => {})
      .on('close', () => resolve(call.rstCode || !status ? `reset ${call.rstCode}` : status))
      .resume();
  });
}

/** A stream that crosses a GOAWAY has not run, so clients such as Go's, gRPC's and curl open it again. */
async function overHttp2(...call) {
  const outcome = await stream(...call);
  return outcome === `reset ${http2.constants.NGHTTP2_REFUSED_STREAM}` ? stream(...call) : outcome;
}

const CALLS = {
  kept: (...call) => overHttp1(kept, ...call),
  new: (...call) => overHttp1(false, ...call),
  tls: (...call) => overHttp1(overTls, ...call),
  http2: overHttp2,
};

let stopped = false;
process.on('SIGTERM', () => (stopped = true));
console.log('calling');

async function keepCalling({ port, path, connection, pauseMs, graceMs = 0, timeoutMs = 20_000 }) {
  const countedFrom = performance.now() + graceMs;
  const outcomes = [];
  while (!stopped || outcomes.length === 0) {
    const counts = performance.now() >= countedFrom;
    const outcome = await CALLS[connection](port, path, AbortSignal.timeout(timeoutMs));
    if (counts) outcomes.push(outcome);
    await sleep(pauseMs);
  }
  return tally(outcomes);
}

const callers = Object.entries(JSON.parse(process.argv[2]));
const results = await Promise.all(callers.map(async ([name, caller]) => [name, await keepCalling(caller)]));
console.log(JSON.stringify(Object.fromEntries(results)));
kept.destroy();
session?.destroy();
