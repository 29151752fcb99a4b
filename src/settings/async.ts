import type { AsyncSettings } from '../async/context.js';
import { readDsn } from '../async/store/postgres-dsn.js';
import type { StoreSettings } from '../async/store/store.js';
import { UserError } from '../lib/errors.js';
import { formatHostPort, type HostPort } from '../lib/host-port.js';
import type { Environment } from './environment.js';
import { readMemoryBudget } from './memory.js';

const DRIVERS = ['client', 'postgres', 'memory'] as const;
const LOOPBACK_OF: Record<string, string> = { '::': '::1', '0.0.0.0': '127.0.0.1' };

const httpUrl = (text: string): URL | undefined =>
  /^https?:\/\//.test(text) && URL.canParse(text) ? new URL(text) : undefined;

export const readAsyncEnabled = (env: Environment): boolean =>
  env.lenient.flag('ASYNC_INVOCATION_ENABLED', false);

/** `dev` has async calls, with a queue in memory, unless it is told otherwise. */
export function withAsyncInMemory(env: Environment): Environment {
  return env.with({
    ASYNC_INVOCATION_ENABLED: env.text('ASYNC_INVOCATION_ENABLED') ?? 'true',
    STATESTORE_DRIVER: env.text('STATESTORE_DRIVER') ?? 'memory',
  });
}

/** No message quotes the DSN, since it may hold a password. */
function readStore(env: Environment, secret: string | undefined): StoreSettings {
  if (!env.text('STATESTORE_DRIVER'))
    throw new UserError('ASYNC_INVOCATION_ENABLED needs STATESTORE_DRIVER: client, postgres or memory.');
  const driver = env.choice('STATESTORE_DRIVER', DRIVERS, 'client');
  if (driver === 'memory') return { driver };
  const dsn = env.text('STATESTORE_DSN');
  if (driver === 'client') {
    const url = httpUrl(dsn ?? '');
    if (url) return { driver, url, secret };
    throw new UserError(
      "STATESTORE_DSN must be the statestore's URL, such as http://statestore.fission:8891.",
    );
  }
  return { driver, parameters: readDsn(dsn ?? '', (name) => env.text(name)) };
}

/** `own` is the address of the router's internal listener. */
export function readAsyncSettings(env: Environment, own: HostPort): AsyncSettings {
  const secret = env.text('FISSION_INTERNAL_AUTH_SECRET');
  const ownUrl = new URL(`http://${formatHostPort({ ...own, host: LOOPBACK_OF[own.host] ?? own.host })}`);
  return {
    store: readStore(env, secret),
    deliveryUrl: env.read('ROUTER_INTERNAL_URL', 'an http or https URL', httpUrl) ?? ownUrl,
    headerLimits: readMemoryBudget(env).headers,
    secret,
    egressTypes: [
      ...new Set(
        env
          .text('EVENTING_EGRESS_TYPES')
          ?.toLowerCase()
          .match(/[^\s,]+/g),
      ),
    ],
    concurrency: env.integer('FISSION_ENVOY_ASYNC_CONCURRENCY', 32, 1, 10_000),
    leaseMs: env.milliseconds('FISSION_ENVOY_ASYNC_LEASE', 360_000, 3000),
  };
}
