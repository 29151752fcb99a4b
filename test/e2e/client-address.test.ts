import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import fc from 'fast-check';
import { times } from '../support/client.js';
import {
  A_PROXY,
  admittedBy,
  forwarded,
  objects,
  OFFICE,
  status,
  STRANGER,
  UNKNOWN,
} from '../support/client-address.js';
import { startRouter } from '../support/router.js';
import { SEED, shortOrLong } from '../support/soak.js';

describe('behind a trusted proxy', () => {
  let router;
  before(async () => {
    router = await startRouter({
      objects,
      env: { FISSION_ENVOY_TRUSTED_PROXIES: '::ffff:127.0.0.1, ::ffff:10.0.0.0/104' },
    });
  });
  after(() => router.stop());

  test('the client is read in each form that proxies write, or is unknown', async () => {
    for (const [hops, expected] of [
      ['192.0.2.7:51234', OFFICE],
      ['192.0.2.7:1, 203.0.113.9:51234', STRANGER],
      ['192.0.2.7:1,10.1.1.1:2, 10.1.1.2', OFFICE],
      ['[2001:db8::1]:443', OFFICE],
      ['[2001:db8::1]', OFFICE],
      ['::ffff:192.0.2.7', OFFICE],
      ['[::FFFF:192.0.2.7]:80, ::ffff:10.0.0.1', OFFICE],
      [`${times(30, () => '192.0.2.7').join(', ')}, 203.0.113.9`, STRANGER],
      [`${times(30, () => 'x').join()},192.0.2.7`, OFFICE],
      ['\xff\xfe, 192.0.2.7:1', OFFICE],
      ['10.1.1.1', A_PROXY],
      [`203.0.113.9:4${', 10.1.1.1:5'.repeat(5)}`, STRANGER],
      [`203.0.113.9:4${', 10.1.1.1:5'.repeat(6)}`, UNKNOWN],
      [`203.0.113.9${', 10.1.1.1'.repeat(25)}`, UNKNOWN],
      ['192.0.2.7, unknown', UNKNOWN],
      ['192.0.2.7:1, _hidden, 10.1.1.1', UNKNOWN],
      ['', UNKNOWN],
      [`${'x'.repeat(9000)}, 192.0.2.7`, UNKNOWN],
    ])
      assert.equal(await admittedBy(router, forwarded(hops)), expected, hops.slice(0, 60));
    assert.equal(await admittedBy(router, forwarded('192.0.2.7') + forwarded('203.0.113.9:1')), STRANGER);
    assert.equal(await admittedBy(router, ''), A_PROXY);
  });

  test('nothing that a client writes before the hop of its proxy changes who it is', async () => {
    const piece = fc.constantFrom(
      ...'192.0.2.7 10.0.0.1 2001:db8::1 ::ffff: :80 [ ] , , , % " \xe9 unknown'.split(' '),
      ' ',
    );
    const client = fc.constantFrom(
      ...['192.0.2.9', '192.0.2.9:7', '[2001:db8::9]:7', '::ffff:192.0.2.9'].map((hop) => [hop, OFFICE]),
      ...['203.0.113.9', '203.0.113.9:7', '2001:db9::9', '[::ffff:203.0.113.9]:7'].map((hop) => [
        hop,
        STRANGER,
      ]),
      ...['unknown', '_a', '192.0.2', '192.0.2.9.1:7', 'a b', '[]', '\xff'].map((hop) => [hop, UNKNOWN]),
    );
    const proxies = fc.array(fc.constantFrom('10.0.0.2', '10.0.0.2:9', '::ffff:10.0.0.2'), { maxLength: 4 });
    await fc.assert(
      fc.asyncProperty(
        fc.array(piece, { maxLength: 60, size: 'max' }),
        client,
        proxies,
        async (own, [hop, expected], later) => {
          const hops = [own.join(''), hop, ...later].join(', ');
          assert.equal(await admittedBy(router, forwarded(hops)), expected);
        },
      ),
      { seed: SEED, numRuns: shortOrLong(150, 5000) },
    );
  });

  test('a bucket is for an address whatever its port, and for a whole IPv6 /64', async () => {
    const hops = [
      '192.0.2.1:1',
      '192.0.2.1:2',
      '192.0.2.2:1',
      '2001:db8::1',
      '2001:db8::ffff:0:0:2',
      '2001:db8:0:1::1',
    ];
    const statuses = [];
    for (const hop of hops) statuses.push(await status(router, '/by-ip', forwarded(hop)));
    assert.deepEqual(statuses, [200, 429, 200, 200, 429, 200]);
  });

  test('the function gets the header as it was sent, with one more hop', async () => {
    const { json } = await router.get('/open', { headers: { 'x-forwarded-for': 'unknown, 192.0.2.7:1' } });
    assert.equal(json.headers['x-forwarded-for'], 'unknown, 192.0.2.7:1, 127.0.0.1');
  });
});
