import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { helmFor, repositoryFile } from '../support/helm.js';
import { startKube } from '../support/kube.js';
import { runCli } from '../support/program.js';
import { imagesOf, routerWorkload, swappedImages } from '../support/router-workload.js';

let kube;
before(async () => (kube = await startKube({ crds: false })));
after(() => kube.stop());

const fissionImages = (version) => imagesOf(routerWorkload({ version }));
const postRenderer = (image) => [
  '--post-renderer=fission-envoy',
  '--post-renderer-args=post-render',
  `--post-renderer-args=--image=${image}`,
];

async function install(t, namespace, ...flags) {
  const helm = helmFor(t, kube.adminKubeconfig);
  const isHelm3 = (await helm('version', '--short')).startsWith('v3');
  if (!isHelm3) await helm('plugin', 'install', repositoryFile('deploy/helm-plugin'));
  const release = {
    isHelm3,
    upgrade: (values, ...more) =>
      helm(
        ...['upgrade', 'fission', repositoryFile('test/tools/fixtures/stand-in'), '-n', namespace, ...more],
        `--set-json=router=${JSON.stringify(routerWorkload(values))}`,
      ),
    rollback: (revision) => helm('rollback', 'fission', revision, '-n', namespace),
    async swap(...args) {
      const env = { KUBECONFIG: kube.adminKubeconfig };
      const { code, stderr } = await runCli(['swap', '-n', namespace, ...args], env);
      assert.equal(code, 0, stderr);
    },
    stored: () => kube.admin.get(routerWorkload({ namespace })),
  };
  await release.upgrade({}, '--install', '--create-namespace', ...flags);
  return { ...release, installed: await release.stored() };
}

test('the post-renderer swaps, an upgrade keeps the swap, and a roll-back removes it', async (t) => {
  const { upgrade, rollback, stored, installed } = await install(t, 'rendered');
  await upgrade({}, ...postRenderer('ours:1'));
  const swapped = await stored();
  assert.deepEqual(imagesOf(swapped), swappedImages('ours:1'));

  await upgrade({ version: '1.27.1', env: { DEBUG_ENV: 'true' } }, ...postRenderer('ours:2'));
  const upgraded = await stored();
  assert.deepEqual(imagesOf(upgraded), swappedImages('ours:2'));
  assert.ok(upgraded.spec.template.spec.containers[0].env.some(({ name }) => name === 'DEBUG_ENV'));

  await rollback(2);
  assert.deepEqual((await stored()).spec, swapped.spec);
  await rollback(1);
  assert.deepEqual((await stored()).spec, installed.spec);
});

test('the post-renderer takes over from a live swap', async (t) => {
  const { upgrade, rollback, swap, stored, installed } = await install(t, 'taken-over');
  await swap('--image=ours:1');
  await upgrade({ version: '1.27.1' }, ...postRenderer('ours:2'));
  assert.deepEqual(imagesOf(await stored()), swappedImages('ours:2'));
  await rollback(1);
  assert.deepEqual((await stored()).spec, installed.spec);
});

test('an undo takes back what the post-renderer did, and leaves Helm free to upgrade', async (t) => {
  const { upgrade, swap, stored, installed } = await install(t, 'undone');
  await upgrade({}, ...postRenderer('ours:1'));
  await swap('--undo');
  assert.deepEqual((await stored()).spec, installed.spec);
  await upgrade({ version: '1.27.1' });
  assert.deepEqual(imagesOf(await stored()), fissionImages('1.27.1'));
});

test("after a live swap, a plain upgrade or roll-back brings back Fission's router", async (t) => {
  const { upgrade, rollback, swap, stored, installed, isHelm3 } = await install(t, 'forgotten');
  for (const [step, version] of [
    [() => upgrade({ version: '1.27.1' }), '1.27.1'],
    [() => rollback(1), '1.27.0'],
  ]) {
    await swap('--image=ours:1');
    await step();
    const after = await stored();
    assert.deepEqual(after.spec.template.spec.containers[0].command, ['/fission-bundle']);
    // A three-way merge spares what Helm never knew of: here an Envoy that gets no configuration.
    assert.deepEqual(imagesOf(after), { ...(isHelm3 && swappedImages('ours:1')), ...fissionImages(version) });
    await swap('--undo');
    assert.deepEqual(imagesOf(await stored()), fissionImages(version));
  }
  assert.deepEqual((await stored()).spec, installed.spec);
});
