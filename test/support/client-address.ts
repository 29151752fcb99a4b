/** Triggers that are guarded by the client's address, and requests that show who the router takes the client to be. */
import assert from 'node:assert/strict';
import { sendRaw } from './client.js';
import { guarded, served } from './manifests.js';

export const objects = [
  served('open'),
  guarded('office', { 'allow-from': '192.0.2.0/24, 2001:db8::/32' }),
  guarded('proxies', { 'allow-from': '127.0.0.0/8, 10.0.0.0/8' }),
  guarded('anyone', { 'allow-from': '0.0.0.0/0, ::/0' }),
  guarded('by-ip', { 'rate-limit': '1/h', 'rate-limit-by': 'client-ip' }),
];
export const forwarded = (hops) => `X-Forwarded-For: ${hops}\r\n`;

export async function status(router, path, headers = '', prefix = '') {
  const request = `${prefix}GET ${path} HTTP/1.1\r\nHost: a\r\nConnection: close\r\n${headers}\r\n`;
  return Number((await sendRaw(router.port, Buffer.from(request, 'latin1'))).slice(9, 12));
}

/** Which of the guarded triggers let the request in. */
export async function admittedBy(router, headers, prefix) {
  const names = ['office', 'proxies', 'anyone'];
  const statuses = await Promise.all(names.map((name) => status(router, `/${name}`, headers, prefix)));
  assert.deepEqual(
    statuses.filter((one) => one !== 200 && one !== 403),
    [],
  );
  return names.filter((_, index) => statuses[index] === 200).join(' ');
}

export const [OFFICE, A_PROXY, STRANGER, UNKNOWN] = ['office anyone', 'proxies anyone', 'anyone', ''];
