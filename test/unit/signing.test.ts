import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import { test } from 'node:test';
import { deriveKey, isFresh, signedHeaders, verifySignature } from '../../src/fission/signing.js';

const SECRET = '0123456789abcdef0123456789abcdef';
const NOW_MS = 1_700_000_000_000;
const VECTORS = [
  {
    service: 'executor',
    target: '/v2/tapServices',
    body: '[]',
    key: '956803966ef422eea63b4dadd043fabc92f0832af831b0faac1f78d4856ddfd1',
    signature: '15680f8c032337c3c275b1d35d3b8842154ac9ff92d04cc714c08713bb041d6a',
  },
  {
    service: 'router-internal',
    target: '/fission-function/team-a/hello?x=1&y=a%20b',
    body: '{"n":1}',
    key: '945634042acdea8851b92f351afb0a2fb3bd33c663be0abf6b0bf8540a8e827b',
    signature: '0f3097c42c490821bca867c448179a400edcc027889b97e18f6b09ce43d62099',
  },
];

for (const { service, target, body, key: hex, signature } of VECTORS) {
  const key = deriveKey(SECRET, service);

  test(`signs for ${service} as Fission does`, () => {
    assert.equal(key.toString('hex'), hex);
    assert.deepEqual(signedHeaders(key, { method: 'POST', target, body }, NOW_MS), {
      'x-fission-auth-timestamp': '1700000000',
      'x-fission-auth-signature': signature,
    });
  });

  test(`verifies for ${service} with any of the keys, and only the call that was signed`, () => {
    const call = {
      method: 'POST',
      target,
      bodySha256: hash('sha256', body),
      timestamp: '1700000000',
      signature,
    };
    const other = deriveKey('another', service);
    assert.ok(verifySignature([other, key], call));
    assert.ok(!verifySignature([other], call));
    const changes = [
      { method: 'PUT' },
      { target: `${target}x` },
      { bodySha256: hash('sha256', '') },
      { timestamp: '1700000060' },
      { signature: signature.toUpperCase() },
      { signature: 'é'.repeat(64) },
      { signature: '' },
    ];
    for (const change of changes)
      assert.ok(!verifySignature([key], { ...call, ...change }), JSON.stringify(change));
  });
}

test('a timestamp is fresh for 60 s either way', () => {
  for (const fresh of ['1699999940', '1700000060']) assert.ok(isFresh(fresh, NOW_MS), fresh);
  for (const other of ['1699999939', '1700000061', '', '1.7e9', ' 1700000000'])
    assert.ok(!isFresh(other, NOW_MS), other);
});
