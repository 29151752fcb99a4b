import { fileURLToPath } from 'node:url';
import { send } from '../test/support/client.js';
import { launch } from './processes.js';
import type { Running } from './running.js';

const SCRIPT = fileURLToPath(new URL('wrk.lua', import.meta.url));
const SCRAPE_PAUSE_MS = 3000;

export interface Load {
  path: string;
  connections: number;
  listener?: 'public' | 'internal';
  headers?: Record<string, string>;
}

async function runWrk(url: string, { connections, headers = {} }: Load, seconds: number) {
  const wrk = launch([
    ...['wrk', '--threads', 1, '--connections', connections, '--duration', seconds, '--script', SCRIPT],
    ...Object.entries(headers).flatMap(([name, value]) => ['--header', `${name}: ${value}`]),
    url,
  ]);
  const ending = await wrk.ended;
  const json = /^\{.*\}$/m.exec(wrk.lastOutput)?.[0];
  if (!json) throw new Error(`wrk ${ending}: ${wrk.lastOutput}`);
  return JSON.parse(json);
}

/** Loads a router while its metrics are scraped. Throws if any request fails. */
export async function measureLoad(router: Running, load: Load, seconds: number) {
  const port = router.ports[load.listener ?? 'public'];
  // wrk counts only statuses from 400 up as failures, and would miss a redirect.
  const { status } = await send(port, load.path, { headers: load.headers });
  if (status !== 200) throw new Error(`${load.path} gave ${status}`);

  const before = router.cpuMs();
  const done = new AbortController();
  const [{ requests, micros, p50, p99, badStatuses, socketErrors }] = await Promise.all([
    runWrk(`http://127.0.0.1:${port}${load.path}`, load, seconds).finally(() => done.abort()),
    router.scrapeUntil(done.signal, SCRAPE_PAUSE_MS),
  ]);
  if (requests === 0 || badStatuses > 0 || socketErrors > 0)
    throw new Error(`${badStatuses} of ${requests} replies were errors, with ${socketErrors} socket errors`);
  return {
    requests,
    cpuUs: ((router.cpuMs() - before) * 1000) / requests,
    perSecond: (requests * 1e6) / micros,
    p50Us: p50,
    p99Ms: p99 / 1000,
  };
}
