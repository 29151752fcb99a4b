import { send } from './client.js';
import { until } from './until.js';

/** The status page of a `serve` or `dev` process, at the address that it logs. */
export async function statusPageOf(program) {
  const { status: url } = await until(() => program.logs.find(({ msg }) => msg === 'ready'), {
    timeoutMs: 60_000,
  });
  const port = Number(new URL(url).port);
  const get = (target, options = {}) => send(port, target, options);
  return { url, port, get, api: async (target) => (await get(`/api/${target}`)).json };
}
