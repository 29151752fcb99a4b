import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { assertNothingDue, cluster, connectEnvoy, routes, scope, startXds } from '../support/xds-client.js';

test('only the difference is sent, after a listener has adopted what Envoy holds', async (t) => {
  const { cache, ads, address } = await startXds(t);
  cache.update([cluster('same'), cluster('changed', 'second')]);
  ads.on('holding', (_envoy, _type, versions) => {
    if (versions.get('adopted') === cluster('adopted').version) cache.update([cluster('adopted')]);
  });
  const envoy = connectEnvoy(t, address);
  const held = ['same', 'changed', 'adopted', 'stale'].map((name) => cluster(name));
  envoy.subscribe('cluster', [], held);
  assert.equal((await envoy.next()).summary, 'cluster: changed -stale');
  assert.deepEqual(
    held.map((one) => ads.holds(one)),
    [true, false, true, false],
  );
});

test('Envoy may list more than 4 MiB of names', async (t) => {
  const { cache, address } = await startXds(t);
  const held = Array.from({ length: 5000 }, (_, index) => cluster(`${index}`.padEnd(1000, 'x')));
  cache.update(held);
  const envoy = connectEnvoy(t, address);
  envoy.subscribe('cluster', [], held);
  assert.equal(await envoy.accept(), 'cluster:');
});

test('stale scopes stay until Envoy has the routes that replace them', async (t) => {
  const { cache, address } = await startXds(t);
  cache.update([scope('new'), routes('new'), { ...routes('directory', 'second'), needs: [routes('new')] }]);
  const envoy = connectEnvoy(t, address);
  envoy.subscribe('scope', [], [scope('old')]);
  const scopes = await envoy.next();
  assert.equal(scopes.summary, 'scope: new');
  envoy.subscribe('routes', ['old', 'directory'], [routes('old'), routes('directory')]);
  scopes.ack();
  await assertNothingDue(envoy);
  envoy.subscribe('routes', ['new']);
  assert.equal(await envoy.accept(), 'routes: new');
  assert.equal(await envoy.accept(), 'routes: directory');
  assert.deepEqual([await envoy.accept(), await envoy.accept()], ['scope: -old', 'routes: -old']);
});

test('a wait outlives the stream on which it began', async (t) => {
  const { cache, ads, address, answered } = await startXds(t);
  cache.update([cluster('a')]);
  const before = connectEnvoy(t, address);
  before.subscribe('cluster');
  await before.next();
  const waits = [answered([cluster('a')], 'envoy'), answered([cluster('a')])];
  before.call.cancel();
  assert.deepEqual(await once(ads, 'disconnected'), ['envoy']);
  connectEnvoy(t, address).subscribe('cluster', [], [cluster('a')]);
  assert.deepEqual(await Promise.all(waits), [true, true]);
});

test('a stream that Envoy has left behind is not waited for', async (t) => {
  const { cache, ads, address, answered } = await startXds(t);
  cache.update([cluster('a')]);
  const [dead, live] = [connectEnvoy(t, address), connectEnvoy(t, address)];
  dead.subscribe('cluster');
  await dead.next();
  live.subscribe('cluster');
  await live.accept();
  assert.ok(await answered([cluster('a')]));
  assert.equal(ads.envoys().length, 1);
});

test('an Envoy that leaves before the server opens is forgotten', async (t) => {
  const { ads, address } = await startXds(t, { open: false });
  const envoy = connectEnvoy(t, address);
  envoy.subscribe('cluster');
  envoy.subscribe('listener');
  await once(ads, 'connected');
  envoy.call.cancel();
  await once(ads, 'disconnected');
  assert.deepEqual(ads.envoys(), []);
});
