/** `swap` and `check` judge a cluster with its router's own settings, Secrets and triggers. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, test } from 'node:test';
import { times } from '../support/client.js';
import { startKube } from '../support/kube.js';
import { functionObject, triggerObject } from '../support/kube-objects.js';
import { runCli } from '../support/program.js';
import { routerWorkload } from '../support/router-workload.js';
import { scratchFolder } from '../support/scratch.js';
import {
  coreObject,
  guardedTrigger,
  installRouter,
  PROVIDER_FLAGS,
  providersMap,
  routerService,
  tlsSecret,
  userWith,
} from '../support/swap.js';

const IMAGE = '--image=ours:1';

let kube;
before(async () => (kube = await startKube()));
after(() => kube.stop());

/** A router that serves its own namespace, which has the ConfigMap of providers and a trigger for each of `policies`. */
async function install(namespace, policies = {}, edit?) {
  const manifest = routerWorkload({ namespace, env: { FISSION_DEFAULT_NAMESPACE: namespace } });
  edit?.(manifest.spec.template.spec.containers[0]);
  const router = await installRouter(kube, namespace, manifest);
  await kube.admin.createAll([
    providersMap(namespace),
    ...Object.keys(policies).flatMap((name) => [
      functionObject(namespace, name),
      guardedTrigger(namespace, name, policies[name]),
    ]),
  ]);
  const check = (env = {}, ...args) =>
    runCli(['check', '-n', namespace, ...args], { KUBECONFIG: kube.adminKubeconfig, ...env });
  return { ...router, check };
}

/** The first test, since later ones add more routers to the cluster. */
test("the inspection commands find the router, and take its settings beneath the user's own", async (t) => {
  const { swap, check } = await install('laptop', { admin: { auth: 'staff' } });
  const run = (...args) => runCli(args, { KUBECONFIG: kube.adminKubeconfig });
  const unswapped = await run('check');
  assert.match(
    unswapped.stdout,
    /error: Deployment laptop\/router: it runs Fission's router, which lets anyone call 1 guarded trigger, such as laptop\/admin/,
  );
  assert.equal(unswapped.code, 1);

  await swap(IMAGE, ...PROVIDER_FLAGS);
  const { code, stdout, stderr } = await run('check');
  assert.deepEqual([code, stdout, stderr], [0, 'Read 1 trigger and 1 function: 0 errors, 0 warnings.\n', '']);
  assert.match((await run('explain', 'GET', '/admin')).stdout, /^Trigger laptop\/admin takes the request/);
  assert.doesNotMatch((await run('translate')).stdout, /s{64}/);

  const FISSION_ENVOY_OIDC_FILE = path.join(scratchFolder(t), 'providers.yaml');
  fs.writeFileSync(FISSION_ENVOY_OIDC_FILE, '{}');
  assert.match((await check({ FISSION_ENVOY_OIDC_FILE })).stdout, /no provider named "staff"/);

  const { kubeconfig } = await kube.routerAccess();
  assert.match((await runCli(['check'], { KUBECONFIG: kubeconfig })).stderr, /may not read the workload/);
  await install('second');
  assert.match((await run('check')).stderr, /namespaces laptop, second. Choose one with --namespace/);
  assert.match((await run('check', '-n', 'nowhere')).stderr, /no workload nowhere\/router/);
});

test('check names what leaves a guard open, or would stop the next pod', async (t) => {
  const namespace = 'troubled';
  const { swap, check, installed } = await install(namespace, { office: { 'allow-from': '10.0.0.0/8' } });
  const secret = await kube.admin.create(tlsSecret(t, namespace, 'site'));
  await swap(IMAGE, '--no-admission-policy', '--tls-secret=site');
  await kube.admin.create(routerService(namespace, { type: 'NodePort' }));
  await kube.admin.delete(secret);
  const ingress = (name) => ({
    ...coreObject('Ingress', namespace, `to-${name}`),
    apiVersion: 'networking.k8s.io/v1',
    spec: {
      rules: [
        {
          http: {
            paths: [{ pathType: 'Prefix', path: '/', backend: { service: { name, port: { number: 80 } } } }],
          },
        },
      ],
    },
  });
  const { metadata, spec } = installed.spec.template;
  const [pod] = await kube.admin.createAll([
    { ...coreObject('Pod', namespace), metadata: { ...metadata, namespace, name: 'old' }, spec },
    ingress('router'),
    ingress('shop'),
  ]);
  await kube.admin.patch(pod, { status: { conditions: [{ type: 'Ready', status: 'True' }] } }, 'status');
  const { code, stdout } = await check();
  assert.match(stdout, /error: Deployment troubled\/router: its pod old still runs Fission's router/);
  assert.match(stdout, /error: Ingress troubled\/to-router: callers arrive with its proxy's address/);
  assert.doesNotMatch(stdout, /to-shop/);
  assert.doesNotMatch((await check({ FISSION_ENVOY_TRUSTED_PROXIES: '10.1.0.0/16' })).stdout, /Ingress/);
  assert.match(stdout, /error: Service troubled\/router: callers arrive with a node's address/);
  assert.match(stdout, /error: Deployment troubled\/router: the Secret site does not exist/);
  assert.match(stdout, /warning: Deployment troubled\/router: no admission policy/);
  assert.equal(code, 1);
});

test('a Secret, a ConfigMap or a file that will not do is named before anything changes', async (t) => {
  const namespace = 'sources';
  const { assertRefused } = await install(namespace);
  const [one, other] = [tlsSecret(t, namespace, 'site'), tlsSecret(t, namespace, 'other')];
  const many = times(9, (index) => `site-${index}`);
  const secret = (name, stringData) => coreObject('Secret', namespace, name, { stringData });
  await kube.admin.createAll([
    one,
    ...many.map((name) => secret(name, other.stringData)),
    secret('keyless', { 'tls.crt': one.stringData['tls.crt'] }),
    secret('mixed', { ...one.stringData, 'tls.key': other.stringData['tls.key'] }),
    coreObject('ConfigMap', namespace, 'bad', { data: { 'providers.yaml': 'staff: { issuer: x }' } }),
  ]);
  const [files, oidc] = PROVIDER_FLAGS;
  for (const [flags, message] of [
    [
      ['--tls-secret=site', '--tls-secret=stie'],
      /namespace sources:\n {2}the Secret stie does not exist\nNothing/,
    ],
    [
      ['--tls-secret=keyless', '--tls-secret=mixed'],
      /Secret keyless, tls.key is missing\n.*Secret mixed, tls.key is not the key/,
    ],
    [
      [...many.map((name) => `--tls-secret=${name}`), '--env=FISSION_ENVOY_HEAP_MIB=96'],
      /heap has room for 8 of the 9 certificates/,
    ],
    [['--files-config-map=flies', oidc], /the ConfigMap flies does not exist/],
    [[oidc], /FISSION_ENVOY_OIDC_FILE .* there is no --files-config-map/],
    [[files, oidc.replace('.yaml', '.yml')], /providers.yml, but there is no such file/],
    [['--files-config-map=bad', oidc], /would not start: FISSION_ENVOY_OIDC_FILE .*staff.audiences/],
    [['--env=FISSION_ENVOY_PROXY_PROTOCOL=true'], /would not start: .*FISSION_ENVOY_TRUSTED_PROXIES/],
  ])
    await assertRefused([IMAGE, ...flags], message);
});

test('settings count as the kubelet would resolve them', async () => {
  const namespace = 'resolved';
  const { swap, assertRefused } = await install(namespace, {}, (container) => {
    container.envFrom = [{ prefix: 'OUR_', configMapRef: { name: 'settings' } }];
    container.env.push(
      { name: 'FISSION_ENVOY_QUEUE_LENGTH', value: '$(OUR_LENGTH)' },
      {
        name: 'JWT_SIGNING_KEY',
        valueFrom: { secretKeyRef: { name: 'fission-internal-auth', key: 'jwt', optional: true } },
      },
    );
    container.volumeMounts = [
      { name: 'features', mountPath: '/etc/config/config.yaml', subPath: 'config.yaml' },
    ];
  });
  const setData = (name, data) => kube.admin.apply(coreObject('ConfigMap', namespace, name, { data }));
  await setData('settings', { LENGTH: 'long' });
  await assertRefused([IMAGE], /would not start: FISSION_ENVOY_QUEUE_LENGTH is "long"/);
  await setData('settings', { LENGTH: '5' });
  await setData('feature-config', { 'config.yaml': btoa('auth: { enabled: true }') });
  await assertRefused([IMAGE], /would not start: .*JWT_SIGNING_KEY is not set/);
  await kube.admin.patch(coreObject('Secret', namespace, 'fission-internal-auth'), {
    stringData: { jwt: 'key' },
  });
  await swap(IMAGE);
});

test('swap, its undo and check know the key sets that the router is given', async () => {
  const namespace = 'keyed';
  const { swap, assertRefused, check } = await install(namespace, {
    orders: { 'api-keys': 'partners' },
    hook: { webhook: 'github:partners' },
  });
  const missing = /keyed\/orders: InvalidPolicy: there is no key set named "partners"/;
  await assertRefused([IMAGE], missing);
  await assertRefused([IMAGE, '--key-secret=partners'], missing);
  const secret = await kube.admin.create(
    coreObject('Secret', namespace, 'partners', { stringData: { acme: 'key' } }),
  );
  await swap(IMAGE, '--key-secret=partners');
  assert.doesNotMatch((await check()).stdout, /InvalidPolicy/);
  await assertRefused([IMAGE, '--key-secret='], missing);
  await assertRefused(['--undo'], /keyed\/hook.*webhook.*keyed\/orders.*api-keys/s);
  await kube.admin.patch(secret, { stringData: { acme: '\n' } });
  assert.match((await check()).stdout, /has no usable key: the file "acme" is empty/);
});

test('triggers that the swap would break are named before anything changes', async () => {
  const namespace = 'breaking';
  const { swap, assertRefused } = await install(namespace, {
    admin: { auth: 'staff' },
    office: { 'allow-from': '10.0.0.0/8' },
  });
  await kube.admin.createAll([
    triggerObject(namespace, 'orphan'),
    guardedTrigger('default', 'unserved', { auth: 'other' }),
  ]);
  const named =
    /no longer be served:\n {2}HTTPTrigger breaking\/admin: InvalidPolicy: there is no provider named "staff".*\nNothing was changed.*--ignore-broken-triggers/;
  await assertRefused([IMAGE], named);
  await swap(IMAGE, ...PROVIDER_FLAGS);
  await assertRefused([IMAGE, '--env=FISSION_ENVOY_OIDC_FILE-'], named);
  await assertRefused(
    [IMAGE, '--env=FISSION_ENVOY_CLIENT_ADDRESS_HIDDEN=true'],
    /breaking\/office: InvalidPolicy: .*FISSION_ENVOY_CLIENT_ADDRESS_HIDDEN/,
  );

  const typo = guardedTrigger(namespace, 'typo', { 'rate-limt': '1/s' });
  await kube.admin.createAll([functionObject(namespace, 'typo'), typo]);
  assert.match((await swap('--image=ours:2', '--ignore-broken-triggers')).stderr, /breaking\/typo/);
  // One tenant's mistake, which the running router has closed already, does not hold up an upgrade.
  const closed = {
    type: 'RouteAdmitted',
    status: 'False',
    reason: 'InvalidPolicy',
    message: '',
    lastTransitionTime: new Date(),
  };
  await kube.admin.patch(typo, { status: { conditions: [closed] } }, 'status');
  await swap('--image=ours:3');
});

test('what the user may not read is named as unchecked, and stops nothing', async () => {
  const { swap } = await install('blind', { admin: { auth: 'staff' } });
  const rules = [{ apiGroups: ['apps', ''], resources: ['deployments', 'services'], verbs: ['*'] }];
  const user = `--kubeconfig=${await userWith(kube, 'blind', rules)}`;
  const { stderr } = await swap(IMAGE, user, '--no-admission-policy', ...PROVIDER_FLAGS);
  assert.match(
    stderr,
    /did not check, the Secret fission-internal-auth, .*the ConfigMap files, the file of FISSION_ENVOY_OIDC_FILE\./,
  );
});
