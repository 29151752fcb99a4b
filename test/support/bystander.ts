/**
 * Honest callers beside a flood. The test's process runs the pods, and can stall for over a second while it sends or
 * echoes that flood. Under pressure the router closes a connection that stays silent, so these callers have a process of
 * their own.
 */
import { fileURLToPath } from 'node:url';
import { Program } from './program.js';
import { until } from './until.js';

const PROGRAM = fileURLToPath(new URL('bystander-process.ts', import.meta.url));

/**
 * `callers` gives each caller's name its `port`, its `path` and its `pauseMs` between calls. Its `connection` is 'kept',
 * 'new', 'tls' or 'http2'. Its calls do not count in the first `graceMs`, and fail after `timeoutMs`. `stop` tallies by caller
 * how the calls ended.
 */
export async function startBystander(t, callers) {
  const bystander = new Program(process.execPath, ['--import=tsx', PROGRAM, JSON.stringify(callers)]);
  t.after(() => bystander.stop('SIGKILL'));
  await until(() => bystander.stdout);
  return {
    async stop() {
      await bystander.stop();
      return JSON.parse(bystander.stdout.split('\n')[1]);
    },
  };
}
