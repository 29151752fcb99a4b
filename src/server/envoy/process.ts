import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ENVOY_FLAGS } from '../../envoy/flags.js';
import { messageOf, UserError } from '../../lib/errors.js';
import { parseHostPort, type HostPort } from '../../lib/host-port.js';
import type { Logger } from '../../lib/logger.js';
import { restartOnFailure, type RestartPolicy } from '../../lib/restart-loop.js';
import { TetheredProcess } from '../../lib/tethered-process.js';

const START_TIMEOUT_MS = 60_000;
const RESTART: RestartPolicy = { firstMs: 100, longestMs: 5000, stableMs: 10_000 };

export interface EnvoyOptions {
  binary: string;
  /** In Envoy's JSON form. It must have an admin address, whose port may be 0. */
  bootstrap: object;
  workers: number;
  /** Has Envoy reject a field that it does not know, and not just warn of it. */
  isStrict?: boolean;
}

export interface EnvoyProcess {
  /** Like the admin address, it changes with a restart. */
  readonly pid: number;
  adminAddress(): HostPort;
  /** It is then started again. */
  kill(): void;
  stop(): Promise<void>;
}

interface Run {
  child: TetheredProcess;
  admin: HostPort;
}

/** The allocator prints these once, on passing the size from which it returns memory at once. They tell of no fault. */
const SOFT_LIMIT_NOTICE = "Couldn't respect usage limit";

function relay(line: string, log: Logger): void {
  if (line.includes(SOFT_LIMIT_NOTICE)) return;
  // Crash traces and the later lines of a message have no level.
  const [, level, message = line] = /^\[(warning|error|critical)\] (.*)/.exec(line) ?? [];
  if (message.trim()) log[level && level !== 'warning' ? 'error' : 'warn']({ source: 'envoy' }, message);
}

async function awaitAdmin(file: string, child: TetheredProcess, signal: AbortSignal): Promise<HostPort> {
  for (const deadline = Date.now() + START_TIMEOUT_MS; Date.now() < deadline;) {
    const admin = parseHostPort(await fs.readFile(file, 'utf8').catch(() => ''));
    if (!child.running) throw new UserError(`Envoy ${await child.ended} at its start:\n${child.lastOutput}`);
    if (admin) return admin;
    await sleep(5, undefined, { signal });
  }
  throw new UserError(`Envoy did not open its admin port within ${START_TIMEOUT_MS / 1000} s.`);
}

async function launch(options: EnvoyOptions, log: Logger, signal: AbortSignal): Promise<Run> {
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), 'fission-envoy-'));
  const bootstrapFile = path.join(folder, 'bootstrap.json');
  const adminFile = path.join(folder, 'admin-address');
  let child: TetheredProcess | undefined;
  try {
    await fs.writeFile(bootstrapFile, JSON.stringify(options.bootstrap));
    const command = [
      options.binary,
      ...ENVOY_FLAGS,
      ...['--config-path', bootstrapFile],
      ...['--admin-address-path', adminFile],
      ...['--concurrency', String(options.workers)],
      ...['--log-format', '[%l] %v'],
      ...(options.isStrict ? ['--reject-unknown-dynamic-fields'] : []),
    ];
    child = new TetheredProcess(command, { stdout: 'inherit', onLine: (line) => relay(line, log) });
    return { child, admin: await awaitAdmin(adminFile, child, signal) };
  } catch (error) {
    await child?.stop();
    throw error;
  } finally {
    await fs.rm(folder, { recursive: true, force: true });
  }
}

/** Runs Envoy, and starts it again whenever it dies. Resolves once its admin port is open. */
export async function startEnvoy(options: EnvoyOptions, log: Logger): Promise<EnvoyProcess> {
  const stopping = new AbortController();
  const { signal } = stopping;
  let run = await launch(options, log, signal);
  let isFirstRun = true;

  async function runToEnd(): Promise<string> {
    if (!isFirstRun) {
      run = await launch(options, log, signal);
      if (signal.aborted) await run.child.stop();
      else log.info({ pid: run.child.pid }, 'Envoy was restarted');
    }
    isFirstRun = false;
    return `Envoy ${await run.child.ended}`;
  }

  const supervised = restartOnFailure(
    {
      async run() {
        const failure = await runToEnd().catch(messageOf);
        return signal.aborted ? undefined : failure;
      },
      onFailure: (failure, restartInMs) => log.error({ restartInMs }, failure),
    },
    RESTART,
    signal,
  );
  return {
    get pid() {
      return run.child.pid;
    },
    adminAddress: () => run.admin,
    kill: () => run.child.kill(),
    async stop() {
      stopping.abort();
      await Promise.all([run.child.stop(), supervised]);
    },
  };
}
