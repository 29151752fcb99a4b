/**
 * Each container has its own liveness probe, so that only the one at fault is restarted. The probes spell out the API
 * server's defaults, or the undo would take those for edits.
 */
import { readFileSync } from 'node:fs';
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

/** In a flood of connections the readiness probe waits its turn, for longer than the 1 s that Fission's chart allows. */
export const READINESS_SECONDS = 5;

export function withTimeToWait(readiness: Probe): Probe {
  const { httpGet, timeoutSeconds = 0 } = readiness;
  return {
    periodSeconds: 10,
    successThreshold: 1,
    failureThreshold: 3,
    ...readiness,
    ...(httpGet && { httpGet: { scheme: 'HTTP', ...httpGet } }),
    timeoutSeconds: Math.max(timeoutSeconds, READINESS_SECONDS),
  };
}

export function envoyProbe(adminPort: number, publicPort: number): object {
  const script = readFileSync(packageFile('deploy/chart/files/probe-envoy.sh'), 'utf8');
  return {
    exec: { command: ['bash', '-c', script, 'probe-envoy', String(adminPort), String(publicPort)] },
    ...LIVENESS,
  };
}

/** `supervise` restarts a hung Node sooner, and keeps the pod ready meanwhile. These probes act when `supervise` fails too. */
export function controlPlaneProbes(metricsPort: number | undefined): Record<string, object | undefined> {
  if (!metricsPort) return { startupProbe: undefined, livenessProbe: undefined };
  const get = (path: string): object => ({ httpGet: { path, port: metricsPort, scheme: 'HTTP' } });
  return {
    startupProbe: {
      ...get('/readyz'),
      periodSeconds: 1,
      timeoutSeconds: 1,
      successThreshold: 1,
      failureThreshold: STARTUP_SECONDS,
    },
    livenessProbe: { ...get('/healthz'), ...LIVENESS },
  };
}
