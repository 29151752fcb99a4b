/**
 * Keeps calling until SIGTERM, and then prints by caller how the calls ended. The one argument is the JSON of the callers
 * that bystander.ts describes.
 */
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';
import { send, tally } from './client.js';

const kept = new http.Agent({ keepAlive: true });
const overTls = Object.assign(new http.Agent(), {
  createConnection: ({ host, port }) => tls.connect({ host, port, rejectUnauthorized: false }),
});
const AGENTS = { kept, new: false, tls: overTls };

let stopped = false;
process.on('SIGTERM', () => (stopped = true));
console.log('calling');

async function keepCalling({ port, path, connection, pauseMs, graceMs = 0 }) {
  const countedFrom = performance.now() + graceMs;
  const outcomes = [];
  while (!stopped || outcomes.length === 0) {
    const counts = performance.now() >= countedFrom;
    const options = { agent: AGENTS[connection], signal: AbortSignal.timeout(20_000) };
    const { status, error } = await send(port, path, options);
    if (counts) outcomes.push(error ?? status);
    await sleep(pauseMs);
  }
  return tally(outcomes);
}

const callers = Object.entries(JSON.parse(process.argv[2]));
const results = await Promise.all(callers.map(async ([name, caller]) => [name, await keepCalling(caller)]));
console.log(JSON.stringify(Object.fromEntries(results)));
kept.destroy();
