import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { pathToFileURL } from 'node:url';
import { onHang } from '../../lib/heartbeat.js';
import { packageFile } from '../../lib/package-files.js';
import { restartOnFailure, type RestartPolicy } from '../../lib/restart-loop.js';
import type { Environment } from '../../settings/environment.js';
import { readLogger } from '../../settings/process.js';

const RESTART: RestartPolicy = { firstMs: 100, longestMs: 10_000, stableMs: 60_000 };

/** glibc would give each of V8's threads an arena, and keep in it what compiling the program once took. */
const ONE_ARENA = { MALLOC_ARENA_MAX: '1' };

/**
 * Runs one of our commands, and runs it again when it crashes or hangs: a pod is unready whenever one of its
 * containers is down, though Envoy may be serving. If the command exits by itself, as for a bad setting, so do we.
 */
export async function supervise(args: string[], env: Environment): Promise<void> {
  const log = readLogger(env);
  const crashStatus = pathToFileURL(packageFile('dist/swap/crash-status.js')).href;
  const nodeArgs = ['--import', crashStatus, packageFile('dist/cli/main.js'), ...args];
  const stopping = new AbortController();
  let child: ChildProcess | undefined;
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.on(signal, () => {
      stopping.abort();
      child?.kill(signal);
    });
  }
  // In a pod, this process is the one that `kill -USR2 1` reaches.
  process.on('SIGUSR2', () => child?.kill('SIGUSR2'));

  await restartOnFailure(
    {
      async run() {
        child = spawn(process.execPath, nodeArgs, {
          stdio: ['inherit', 'inherit', 'inherit', 'ipc'],
          env: { ...ONE_ARENA, ...process.env },
        });
        onHang(child, () => {
          log.error('the control plane has stopped answering');
          child?.kill('SIGKILL');
        });
        log.info({ child: child.pid }, 'control plane started');
        const [code, signal] = (await once(child, 'exit')) as [number | null, string | null];
        // Told to stop while it was loading, before it had a handler.
        const status = stopping.signal.aborted && (signal === 'SIGTERM' || signal === 'SIGINT') ? 0 : code;
        process.exitCode = status ?? 1;
        return status === 0 || status === 1 ? undefined : { code, signal };
      },
      onFailure: (crash, pauseMs) => log.error({ ...crash, pauseMs }, 'control plane crashed'),
    },
    RESTART,
    stopping.signal,
  );
}
