import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Listings } from '../../src/activator/listings.js';
import { formatHostPort } from '../../src/lib/host-port.js';
import { fn } from '../support/route-objects.js';

test("a pod from before an update is ignored, and a later pod with that pod's address is not", (t) => {
  let now = 0;
  t.mock.method(performance, 'now', () => now);
  const [listings, f] = [new Listings(), fn('f')];
  const [gone, lingering] = ['10.0.0.5', '10.0.0.6'].map((host) => ({ host, port: 8888 }));
  const list = (...ready) => listings.set(f.key, { functionUid: '', ready });
  list(gone, lingering);
  listings.barPresent(f.key, []);
  assert.deepEqual(listings.of(f), []);
  now = 5000;
  list(lingering);
  now = 3_600_000;
  list(gone, lingering);
  assert.deepEqual(listings.of(f), [gone]);
});

for (const host of ['10.0.0.5', 'fd00::5'])
  test(`a barred address is used as soon as a slice lists another pod at it (${host})`, () => {
    const [listings, f, address] = [new Listings(), fn('f'), { host, port: 8888 }];
    function listedAs(name) {
      const names = new Map([[formatHostPort(address), name]]);
      listings.set(f.key, { functionUid: '', ready: [address], names });
      return listings.of(f);
    }
    listedAs('old');
    listings.barPresent(f.key, []);
    listings.set(f.key, undefined);
    assert.deepEqual(listedAs('old'), []);
    assert.deepEqual(listedAs('new'), [address]);

    listings.set(f.key, undefined);
    listings.bar(f.key, [`${host}:8888`]);
    assert.deepEqual(listedAs('still starting at the update'), []);
    assert.deepEqual(listedAs('newer'), [address]);
  });
