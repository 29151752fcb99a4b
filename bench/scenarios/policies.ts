import { createHmac } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { keyFolder } from '../../test/support/keys.js';
import { openIdProvider, signingKey } from '../../test/support/openid.js';
import { annotated } from '../../test/support/manifests.js';
import { variant } from '../contestants.js';
import { fn, ROOMY, routeOf, trigger } from '../objects.js';
import { row } from '../report.js';
import { loadInTurns } from '../rounds.js';
import type { Scenario } from '../scenario.js';
import { warmNamespace } from './warm.js';

const AUDIENCE = 'https://bench.test';
const ENOUGH = '999999999/s';

const POLICIES = {
  none: {},
  'allow-from': { 'allow-from': '127.0.0.0/8' },
  auth: { auth: 'bench' },
  'require-claims': { auth: 'bench', 'require-claims': 'scope=read' },
  'rate-limit': { 'rate-limit': ENOUGH },
  'rate-limit-by': { 'rate-limit': ENOUGH, 'rate-limit-by': 'client-ip' },
  'api-keys': { 'api-keys': 'ten' },
  'api-keys-10000': { 'api-keys': 'many' },
  'rate-limit-by-api-key': { 'api-keys': 'ten', 'rate-limit': ENOUGH, 'rate-limit-by': 'api-key' },
  webhook: { webhook: 'github:hooks' },
  'max-body': { 'max-body': '1Mi' },
  compress: { compress: 'true' },
  'require-tls': { 'require-tls': 'true' },
  preview: { preview: 'true' },
};

/** nginx answers with the function's name, and Envoy compresses nothing under 30 bytes. */
const nameOf = (kind: string) => `${kind}-function-with-a-name-that-is-long`;

const keyOf = (index: number) => String(index).padStart(48, 'k');

export const policies: Scenario = {
  about: 'Each policy, and a sticky key over 8 pods, against a trigger with neither. 16 connections.',
  async run(rig) {
    const provider = await openIdProvider();
    provider.useKeys(signingKey());
    await provider.listen();
    rig.defer(provider.close);
    const FISSION_ENVOY_OIDC_FILE = path.join(rig.folder(), 'providers.yaml');
    fs.writeFileSync(
      FISSION_ENVOY_OIDC_FILE,
      JSON.stringify({ bench: { issuer: provider.issuer, audiences: [AUDIENCE] } }),
    );

    const callers = (count: number) =>
      Object.fromEntries(Array.from({ length: count }, (_, index) => [`caller-${index}`, keyOf(index)]));
    const keys = keyFolder({ hooks: callers(1) });
    rig.defer(() => keys.remove());
    keys.mount('ten', callers(10));
    keys.mount('many', callers(10_000));

    const kinds = [...Object.keys(POLICIES), 'sticky'];
    const objects = kinds.flatMap((kind) => {
      const state = kind === 'sticky' ? { sticky: { source: 'header', name: 'x-user' } } : undefined;
      const plain = trigger(kind, nameOf(kind), { relativeurl: `/${kind}` });
      return [
        fn(nameOf(kind), { ...ROOMY, state }),
        { ...plain, metadata: { ...plain.metadata, ...annotated(POLICIES[kind] ?? {}) } },
      ];
    });
    const contestant = variant(rig.ours, 'ours', {
      FISSION_ENVOY_OIDC_FILE,
      FISSION_ENVOY_KEYS_DIR: keys.folder,
      FISSION_ENVOY_TRUSTED_PROXIES: '127.0.0.1',
    });
    const source = await warmNamespace(rig, objects, 8);
    const router = await rig.enter(contestant, source, [{ ...routeOf('none'), fn: nameOf('none') }]);

    const headers = {
      authorization: await provider.bearer(AUDIENCE),
      'accept-encoding': 'gzip',
      'x-user': 'ada',
      'x-api-key': keyOf(0),
      'x-hub-signature-256': `sha256=${createHmac('sha256', keyOf(0)).digest('hex')}`,
      'x-forwarded-proto': 'https',
    };
    const entrants = kinds.map((name) => ({
      name,
      router,
      load: () => ({ path: `/${name}`, headers, connections: 16 }),
    }));
    const results = await loadInTurns(rig, entrants);
    return kinds
      .slice(1)
      .map((kind) =>
        row(`${kind}, CPU, µs`, { with: results[kind], without: results.none }, 'cpuUs', ['with', 'without']),
      );
  },
};
