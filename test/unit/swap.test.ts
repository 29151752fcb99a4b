import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { readPodSettings } from '../../src/cli/pod-settings.js';
import { DOMAIN, GUARD_NAMES } from '../../src/fission/annotations.js';
import { RECORD, swap, undo } from '../../src/swap/patch.js';
import { routerWorkload } from '../support/router-workload.js';
import { scratchFolder } from '../support/scratch.js';

const original = () => routerWorkload().spec.template;
const swapped = (template = original(), image = 'ours:1', extras = {}) =>
  swap(template, { image, envoyImage: 'envoy:1' }, (pod) => readPodSettings(pod, () => {}), extras).template;
const variablesOf = ({ spec }) =>
  Object.fromEntries(spec.containers[0].env.map(({ name, value }) => [name, value]));

describe('the patch', () => {
  test('keeps what the operator set', () => {
    const [before, after] = [original(), swapped()];
    for (const field of ['args', 'ports', 'volumeMounts'])
      assert.deepEqual(after.spec.containers[0][field], before.spec.containers[0][field]);
    for (const field of ['serviceAccountName', 'securityContext', 'nodeSelector'])
      assert.deepEqual(after.spec[field], before.spec[field]);
    assert.deepEqual(after.spec.containers[0].env.slice(0, -2), before.spec.containers[0].env);
    assert.deepEqual(after.metadata.labels, before.metadata.labels);
  });

  test('moves the readiness probe to its own port, and gives it time for a flood or keeps a longer time', () => {
    const template = original();
    const probeOf = ({ spec }) => spec.containers[0].readinessProbe;
    assert.equal(probeOf(swapped(template)).timeoutSeconds, 5);
    assert.deepEqual(probeOf(swapped(template)).httpGet, { path: '/readyz', port: 19001, scheme: 'HTTP' });
    probeOf(template).timeoutSeconds = 9;
    assert.equal(probeOf(swapped(template)).timeoutSeconds, 9);
  });

  test('gives each container requests, but none beside a limit, which could be lower', () => {
    const { initContainers, containers } = swapped().spec;
    for (const { resources } of [...initContainers, ...containers])
      assert.deepEqual(resources, { limits: { memory: '1Gi' }, requests: { cpu: '100m' } });
  });

  test('runs Envoy as a sidecar with no secrets, no probe to wait for, and not as root', () => {
    const template = original();
    delete template.spec.securityContext.runAsUser;
    const { restartPolicy, env, startupProbe, securityContext } = swapped(template).spec.initContainers[1];
    assert.deepEqual([restartPolicy, env, startupProbe], ['Always', undefined, undefined]);
    assert.equal(securityContext.runAsUser, 10001);
    assert.equal(swapped().spec.initContainers[1].securityContext.runAsUser, 2000);
  });

  test("names no user where Fission's pod has no security context", () => {
    const template = original();
    template.spec.securityContext = {};
    assert.doesNotMatch(JSON.stringify(swapped(template).spec), /runAsUser/);
  });

  test('asks for no more CPU in all than Fission did, or than Envoy can use', () => {
    const requests = (resources, env = {}) => {
      const template = original();
      template.spec.containers[0].resources = resources;
      const { initContainers, containers } = swapped(template, 'ours:1', { env }).spec;
      return [initContainers[1], containers[0]].map((container) => container.resources.requests.cpu);
    };
    assert.deepEqual(requests({ requests: { cpu: '400m' } }), ['300m', '100m']);
    assert.deepEqual(requests({ limits: { cpu: 1 } }), ['750m', '250m']);
    assert.deepEqual(requests({ requests: { cpu: 4 } }, { FISSION_ENVOY_WORKERS: '2' }), ['1500m', '500m']);
    assert.deepEqual(requests({ requests: { cpu: 8 } }), ['3000m', '1000m']);
    assert.deepEqual(requests({ limits: { cpu: 8 } }), ['6000m', '2000m']);
  });

  test("gives Envoy a worker for each core of its limit, or else of the node's, up to 4", (t) => {
    const folder = scratchFolder(t);
    const workers = (resources, cores) => {
      const template = original();
      template.spec.containers[0].resources = resources;
      for (const [name, output] of Object.entries({ nproc: cores, envoy: '$2' }))
        fs.writeFileSync(path.join(folder, name), `#!/bin/sh\necho ${output}`, { mode: 0o755 });
      const [program, ...args] = swapped(template, 'ours:1').spec.initContainers[1].command;
      return Number(execFileSync(program, args, { env: { PATH: `${folder}:${process.env.PATH}` } }));
    };
    const limited = ['200m', '1500m', 6].map((cpu) => workers({ limits: { cpu } }, 16));
    assert.deepEqual([...limited, workers({}, 2), workers({}, 16)], [1, 2, 6, 2, 4]);
  });

  test('keeps its settings through an upgrade, and gives back those that it replaced', () => {
    const env = { GRACEFUL_SHUTDOWN_TIMEOUT: '2m', FISSION_ENVOY_WORKERS: '4', OTHER: '$(HOME)' };
    const first = swapped(original(), 'ours:1', { env, tlsSecrets: ['a', 'b'], filesConfigMap: 'files' });
    const second = swapped(first, 'ours:2', { env: { FISSION_ENVOY_WORKERS: undefined } });
    const { GRACEFUL_SHUTDOWN_TIMEOUT, FISSION_ENVOY_WORKERS, OTHER, FISSION_ENVOY_TLS_PORT } =
      variablesOf(second);
    assert.deepEqual(
      [GRACEFUL_SHUTDOWN_TIMEOUT, FISSION_ENVOY_WORKERS, OTHER, FISSION_ENVOY_TLS_PORT],
      ['2m', undefined, '$$(HOME)', '8443'],
    );
    assert.deepEqual(
      second.spec.volumes.flatMap(({ secret }) => secret?.secretName ?? []),
      ['a', 'b'],
    );
    assert.deepEqual(undo(second), { template: original(), notes: [] });
  });

  test('mounts each key set under its name, so that a missing one stops no pod', () => {
    const template = swapped(swapped(original(), 'ours:1', { keySecrets: ['partners'] }), 'ours:2');
    const { name, secret } = template.spec.volumes.find((volume) => volume.secret);
    assert.deepEqual(secret, { secretName: 'partners', optional: true });
    const mount = template.spec.containers[0].volumeMounts.find((one) => one.name === name);
    assert.equal(mount.mountPath, `${variablesOf(template).FISSION_ENVOY_KEYS_DIR}/partners`);
    assert.deepEqual(undo(template), { template: original(), notes: [] });
    assert.deepEqual(swapped(template, 'ours:1', { keySecrets: [''] }), swapped(original(), 'ours:1'));
  });

  test('is undone exactly, also after an upgrade and beside containers of others', () => {
    const template = original();
    template.spec.initContainers = [{ name: 'wait', image: 'wait:1' }];
    template.spec.containers.unshift({ name: 'logs', image: 'logs:1' });
    assert.deepEqual(undo(swapped(swapped(template), 'ours:2')), { template, notes: [] });
    assert.deepEqual(swapped(swapped(template)), swapped(template));
  });

  test('says what became of edits to its own fields', () => {
    const edited = JSON.parse(JSON.stringify(swapped()));
    edited.spec.containers[0].image = 'ours:by-hand';
    edited.spec.containers[0].resources.limits.cpu = '2';
    edited.spec.initContainers[1].args = ['--log-level', 'debug'];
    const { template, notes } = undo(edited);
    assert.equal(template.spec.containers[0].image, original().spec.containers[0].image);
    assert.equal(template.spec.containers[0].resources.limits.cpu, '2');
    assert.deepEqual(
      notes.map((note) => note.split(':')[0]),
      ['Dropped an edit to image', 'Kept an edit to resources', 'Dropped an edit to args of envoy'],
    );
  });

  test("keeps edits to a probe's times, but never leaves Fission's router a probe of our ports", () => {
    const edited = JSON.parse(JSON.stringify(swapped()));
    for (const probe of ['startupProbe', 'readinessProbe', 'livenessProbe'])
      edited.spec.containers[0][probe].periodSeconds = 7;
    const [fissions] = original().spec.containers;
    const [undone] = undo(edited).template.spec.containers;
    assert.equal(undone.startupProbe, undefined);
    assert.deepEqual(undone.readinessProbe, { ...fissions.readinessProbe, periodSeconds: 7 });
    assert.deepEqual(undone.livenessProbe, { ...fissions.livenessProbe, periodSeconds: 7 });
    const [upgradedAndUndone] = undo(swapped(edited, 'ours:2')).template.spec.containers;
    assert.deepEqual(upgradedAndUndone, undone);
  });

  test("does not take the API server's spelling of a quantity for an edit", () => {
    const template = original();
    template.spec.containers[0].resources = { requests: { memory: '1024Mi' }, limits: { memory: 2e9 } };
    const stored = swapped(template);
    for (const container of [...stored.spec.initContainers, ...stored.spec.containers])
      container.resources = { requests: { cpu: '0.1', memory: '1Gi' }, limits: { memory: '2G' } };
    assert.deepEqual(undo(stored), { template, notes: [] });
  });

  test('refuses a pod that it cannot patch or restore', () => {
    const broken = (template, edit) => (edit(template.spec, template.metadata.annotations), template);
    const cases = [
      [broken(original(), (pod) => (pod.containers[0].name = 'main')), /no container named router/],
      [broken(original(), (pod) => pod.containers.push({ name: 'envoy' })), /already has .* envoy/],
      [broken(original(), (pod) => pod.containers[0].ports.push({ containerPort: 19000 })), /port 19000/],
      [broken(original(), (pod) => (pod.containers[0].resources.limits.memory = '96Mi')), /96Mi, is too low/],
      [
        routerWorkload({ env: { FISSION_ENVOY_HEAP_MIB: '1024' } }).spec.template,
        /must be above FISSION_ENVOY_HEAP_MIB/,
      ],
      [
        routerWorkload({ env: { FISSION_ENVOY_QUEUE_LENGTH: '0' } }).spec.template,
        /would not start: FISSION_ENVOY_QUEUE_LENGTH/,
      ],
      [broken(swapped(), (_, annotations) => (annotations[RECORD] = '{}')), /is damaged/],
      [broken(swapped(), (_, annotations) => (annotations[RECORD] = undefined)), /lost the annotation/],
    ];
    for (const [template, message] of cases)
      assert.throws(() => swapped(template), { name: 'UserError', message });
  });
});

test("the chart's admission policy lists every guard of the registry", () => {
  const template = new URL('../../deploy/chart/templates/admission-policies.yaml', import.meta.url);
  const [list] = /(?<=\$guards := list ).*(?= }})/.exec(fs.readFileSync(template, 'utf8'));
  assert.equal(list, GUARD_NAMES.map((name) => `"${DOMAIN}/${name}"`).join(' '));
});
