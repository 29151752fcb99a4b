import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { describe, test } from 'node:test';
import { parseAllDocuments, stringify } from 'yaml';
import { times } from '../support/client.js';
import { CLI, runCli } from '../support/program.js';
import { imagesOf, routerWorkload, swappedImages } from '../support/router-workload.js';

const documents = (text) =>
  parseAllDocuments(String(text), { version: '1.1' }).map((document) => document.toJS());
const parse = (text) => documents(text)[0];

describe('post-render', () => {
  const postRender = (input, ...flags) =>
    spawnSync(process.execPath, [CLI, 'post-render', '--image=ours:1', ...flags], { input });
  const yaml = (options?) => stringify(routerWorkload(options), { version: '1.1' });

  test('passes other documents byte for byte', () => {
    const before = Buffer.from(
      '---\n# \xff\nkind: Service\nmetadata: {name: router}\n--- # two\r\nnote: |\n  ---\n  kind: Deployment\n---\n',
      'latin1',
    );
    const after = Buffer.from('---\nkind: Deployment\napiVersion: apps/v1\nmetadata:   {name: "é"}\n---\n[');
    const router = Buffer.from(`# Source: router.yaml\n${yaml({ kind: 'DaemonSet' })}`);
    const { stdout } = postRender(Buffer.concat([before, router, after]));
    assert.deepEqual(stdout.subarray(0, before.length), before);
    assert.deepEqual(stdout.subarray(-after.length), after);
    const patched = stdout.subarray(before.length, -after.length).toString();
    assert.match(patched, /^# Source: router.yaml\n/);
    assert.deepEqual(imagesOf(parse(patched)), swappedImages('ours:1'));
  });

  test('refuses more certificates than the heap has room for', () => {
    const withCertificates = (count) =>
      postRender(
        yaml(),
        '--env=FISSION_ENVOY_HEAP_MIB=96',
        ...times(count, (index) => `--tls-secret=site-${index}`),
      );
    assert.equal(withCertificates(8).status, 0);
    const { status, stdout, stderr } = withCertificates(9);
    assert.deepEqual([status, stdout.length], [1, 0]);
    assert.match(String(stderr), /heap has room for 8 of the 9 certificates/);
  });

  test("adds the router's companions once, and opens the TLS port only where Fission's policy would close it", () => {
    const objects = (output) =>
      documents(output).flatMap((object) => (object ? `${object.kind} ${object.metadata.name}` : []));
    const withoutPolicies = (input, ...flags) => postRender(input, '--no-admission-policy', ...flags).stdout;
    const plain = postRender(yaml(), '--env=FISSION_ENVOY_WORKERS=4').stdout;
    assert.deepEqual(objects(postRender(plain).stdout), objects(plain));
    assert.deepEqual(objects(withoutPolicies(plain)), ['Deployment router', 'Service router-peers']);
    assert.match(parse(plain).spec.template.spec.initContainers[1].command.join(' '), /--concurrency 4 /);
    assert.deepEqual(objects(withoutPolicies(yaml(), '--tls-secret=a')).slice(2), ['Service router-tls']);
    const isolated = `kind: NetworkPolicy\nmetadata: {name: router-allow-ingress}\n---\n${yaml()}`;
    assert.equal(objects(withoutPolicies(isolated, '--tls-secret=a')).at(-1), 'NetworkPolicy router-tls');
  });

  test("corrects the Services that would hide callers' addresses from the router, and no others", () => {
    const service = (name, spec, namespace?) =>
      stringify({
        kind: 'Service',
        metadata: { name, namespace, annotations: null },
        spec: { selector: { svc: 'router' }, ...spec },
      });
    const input = [
      service('balanced', { type: 'LoadBalancer' }),
      service('on-nodes', { type: 'NodePort', externalTrafficPolicy: 'Cluster' }),
      service('by-address', { externalIPs: ['192.0.2.1'] }),
      service('inside', {}),
      service('executor', { type: 'NodePort', selector: { svc: 'executor' } }),
      service('elsewhere', { type: 'NodePort' }, 'other'),
      yaml(),
    ].join('---\n');
    const local = (...flags) =>
      documents(postRender(input, '--tls-secret=a', '--tls-service-type=NodePort', ...flags).stdout)
        .filter(({ spec }) => spec.externalTrafficPolicy === 'Local')
        .map(({ metadata }) => metadata.name);
    assert.deepEqual(local(), ['balanced', 'on-nodes', 'by-address', 'router-tls']);
    assert.deepEqual(local('--env=FISSION_ENVOY_CLIENT_ADDRESS_HIDDEN=true'), []);
  });

  test("binds its policies to Fission's namespace, and asks for that if the input does not show it", () => {
    const boundTo = (input, ...flags) =>
      documents(postRender(input, ...flags).stdout).at(-1).spec.matchResources.namespaceSelector.matchLabels[
        'kubernetes.io/metadata.name'
      ];
    const calling = (url) => yaml().replace('http://executor.fission', url);
    assert.equal(boundTo(calling('http://executor.faas.svc.cluster.local.')), 'faas');
    assert.equal(boundTo(yaml({ namespace: 'named' })), 'named');
    assert.equal(boundTo(calling('http://pool'), '--namespace=given'), 'given');
    assert.match(postRender(calling('http://pool')).stderr.toString(), /Name it with --namespace/);
  });

  test('reads scalars as Kubernetes does', () => {
    const extra = 'extra: {mode: 0440, flag: yes, word: "on", day: 2026-01-02, time: 1:30, text: é}\n';
    const { extra: read } = parse(postRender(yaml() + extra).stdout);
    assert.deepEqual(read, { mode: 288, flag: true, word: 'on', day: '2026-01-02', time: '1:30', text: 'é' });
  });

  test("takes the grace period and Envoy's workers from the router's environment", () => {
    const env = { FISSION_ENVOY_WORKERS: '4', GRACEFUL_SHUTDOWN_TIMEOUT: '2m' };
    const pod = parse(postRender(yaml({ env })).stdout.toString()).spec.template.spec;
    assert.equal(pod.terminationGracePeriodSeconds, 5 + 120 + 10);
    assert.match(pod.initContainers[1].command.join(' '), /--concurrency 4 /);
  });

  test("keeps Envoy's heap below the memory limit, unless the environment names a size", () => {
    const heapOf = (env) =>
      parse(postRender(yaml({ env })).stdout.toString()).spec.template.spec.initContainers[0].env;
    assert.deepEqual(heapOf({}), [{ name: 'FISSION_ENVOY_HEAP_MIB', value: '768' }]);
    assert.equal(heapOf({ FISSION_ENVOY_HEAP_MIB: '300' })[0].value, '300');
  });

  test('fails, and prints nothing, rather than let an unswapped release through', () => {
    const cases = [
      ['', /no valid Deployment or DaemonSet named router/],
      [`${yaml()}---\n${yaml()}`, /more than one/],
      ['{apiVersion: apps/v1, kind: Deployment, metadata: {name: router}}', /no pod template/],
      [yaml({ env: { FISSION_ENVOY_SHUTDOWN_DELAY: 'soon' } }), /FISSION_ENVOY_SHUTDOWN_DELAY is "soon"/],
      [
        yaml({ env: { FISSION_ENVOY_PROXY_PROTOCOL: 'true' } }),
        /would not start: .*FISSION_ENVOY_TRUSTED_PROXIES/,
      ],
    ];
    for (const [input, message] of cases) {
      const { status, stdout, stderr } = postRender(input);
      assert.deepEqual([status, stdout.length], [1, 0]);
      assert.match(stderr.toString(), message);
    }
  });
});

test('wrong flags get an error that names them', async () => {
  const cases = [
    [['swap'], /--image is required/],
    [['swap', '--image', 'two words'], /must be an image/],
    [['swap', '--env', 'NAME'], /must be NAME=VALUE/],
    [['swap', '--undo', '--image', 'ours:1'], /cannot be used with/],
    [['swap', '--image', 'ours:1'], /--kubeconfig or KUBECONFIG/],
    [['bootstrap', '--xds-addr', '127.0.0.1:1', '--output', `${CLI}/file`], /Cannot write --output/],
  ];
  for (const [args, message] of cases) {
    const { code, stderr } = await runCli(args);
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
});
