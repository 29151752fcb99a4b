/** Runs Envoy's liveness probe, as the chart and `swap` give it to the kubelet. */
import assert from 'node:assert/strict';
import { envoyProbe } from '../../src/swap/probes.js';
import { Program } from './program.js';

const ENDED_BY_TIMEOUT = 124;

export async function passesLivenessProbe(adminPort, publicPort) {
  const { exec, timeoutSeconds } = envoyProbe(adminPort, publicPort);
  const status = await new Program('timeout', [timeoutSeconds, ...exec.command]).exited;
  assert.notEqual(
    status,
    ENDED_BY_TIMEOUT,
    'The probe must end by itself, or containerd goes on waiting for it.',
  );
  return status === 0;
}
