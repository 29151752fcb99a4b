/**
 * Calls a warm function, a cold one and a probe until SIGTERM, and then prints by caller how the calls ended.
 * Usage: bystander.ts PORT TLS_PORT GRACE_MS. Within the grace only the probes count.
 * The test's process runs the pods, and can stall for over a second while they echo a flood. Under pressure the router
 * closes a connection that stays silent, so the bystander has a process of its own.
 */
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';
import { send, tally } from './client.js';

const [port, tlsPort, graceMs] = process.argv.slice(2).map(Number);
const countedFrom = performance.now() + graceMs;
const agent = new http.Agent({ keepAlive: true });
const overTls = Object.assign(new http.Agent(), {
  createConnection: () => tls.connect({ host: '127.0.0.1', port: tlsPort, rejectUnauthorized: false }),
});
const CALLERS = {
  warm: ['/warm', { agent }, 5],
  cold: ['/cold', { agent }, 200],
  newcomer: ['/warm', {}, 50],
  secure: ['/warm', { agent: overTls }, 200],
  probes: ['/readyz', {}, 50],
};

let stopped = false;
process.on('SIGTERM', () => (stopped = true));
console.log('calling');

const results = Object.entries(CALLERS).map(async ([name, [path, options, pauseMs]]) => {
  const outcomes = [];
  while (!stopped || outcomes.length === 0) {
    const counts = name === 'probes' || performance.now() > countedFrom;
    const { status, error } = await send(port, path, { ...options, signal: AbortSignal.timeout(20_000) });
    if (counts) outcomes.push(error ?? status);
    await sleep(pauseMs);
  }
  return [name, tally(outcomes)];
});
console.log(JSON.stringify(Object.fromEntries(await Promise.all(results))));
agent.destroy();
