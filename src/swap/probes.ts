/**
 * Each container has its own liveness probe, so that only the one at fault is restarted. The probes spell out the API
 * server's defaults, or the undo would take those for edits.
 */
import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { packageFile } from '../lib/package-files.js';
import type { Probe } from './workload.js';

/** The router is not ready until it has read the cluster, and a restart would not bring the API server back sooner. */
const STARTUP_SECONDS = 24 * 60 * 60;

/** The kubelet notices a hang within 21 s. A container that hangs cannot drain, so its grace period is one second. */
const LIVENESS = {
  periodSeconds: 3,
  timeoutSeconds: 3,
  successThreshold: 1,
  failureThreshold: 6,
  terminationGracePeriodSeconds: 1,
};

/** In a flood Envoy pauses in accepting connections until its timers have closed some. That can outlast Fission's 1 s. */
export const READINESS_SECONDS = 5;

const get = (path: string, port: number): object => ({ httpGet: { path, port, scheme: 'HTTP' } });

/** Points Fission's readiness probe at Envoy's port for it, unless the probe is not one over HTTP. */
export function readinessProbe(fissions: Probe | undefined, readinessPort: number): Probe | undefined {
  if (!fissions?.httpGet) return fissions;
  return {
    periodSeconds: 10,
    successThreshold: 1,
    failureThreshold: 3,
    ...fissions,
    ...get('/readyz', readinessPort),
    timeoutSeconds: Math.max(fissions.timeoutSeconds ?? 0, READINESS_SECONDS),
  };
}

/**
 * The readiness port answers even if Envoy has rejected the public listener. So the pod first waits for `/readyz` on the
 * metrics port or the public port, where it passes only once Envoy has that listener.
 */
export function startupProbe(port: number): object {
  return {
    ...get('/readyz', port),
    periodSeconds: 1,
    timeoutSeconds: 1,
    successThreshold: 1,
    failureThreshold: STARTUP_SECONDS,
  };
}

export function envoyProbe(adminPort: number, publicPort: number): object {
  const script = readFileSync(packageFile('deploy/chart/files/probe-envoy.sh'), 'utf8');
  return {
    exec: { command: ['bash', '-c', script, 'probe-envoy', String(adminPort), String(publicPort)] },
    ...LIVENESS,
  };
}

/** `supervise` restarts a hung Node sooner, and keeps the pod ready meanwhile. This probe acts when `supervise` fails too. */
export function controlPlaneProbe(metricsPort: number): object {
  return { ...get('/healthz', metricsPort), ...LIVENESS };
}

/**
 * A probe of one of our ports would fail on Fission's router. So an undo gives it back its old form even if it has been
 * edited, and keeps only the edits to its times. `from` and `to` are the probe before and after the swap.
 */
export function probeAfterUndo(now?: Probe, from?: Probe, to?: Probe): Probe | undefined {
  if (!to || !now || now.httpGet?.port !== to.httpGet?.port) return now;
  const edits = Object.entries(now).filter(
    ([name, value]) => name !== 'httpGet' && !isDeepStrictEqual(value, to[name]),
  );
  return from && { ...from, ...Object.fromEntries(edits) };
}
