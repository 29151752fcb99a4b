import path from 'node:path';
import type { HostPort } from '../../host-port.js';
import type { TenancySettings } from '../../sources/kubernetes/tenancy.js';
import type { ParentRef } from '../../status/route-manifests.js';
import type { Environment } from './environment.js';

export interface KubernetesSettings {
  kubeconfigs: string[];
  /** The API server's address, as Kubernetes gives it to every pod. */
  inCluster?: HostPort;
  qps: number;
  burst: number;
  watchSeconds: number;
  tenancy: TenancySettings;
  watchSlices: boolean;
  writeStatus: boolean;
  writeRoutes: boolean;
  /** Where Service `router` is, and so where Ingresses and HTTPRoutes go. */
  routerNamespace: string;
  /** Absent while the Gateway API is off. */
  gateway?: { defaultParent?: ParentRef };
}

function parseParent(text: string): ParentRef | undefined {
  const [, namespace, name] = /^(?:([^/]+)\/)?([^/]+)$/.exec(text.trim()) ?? [];
  return name === undefined ? undefined : { name, namespace };
}

function parseRate(text: string): number | undefined {
  return Number(text) > 0 && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

function readTenancy(env: Environment): TenancySettings {
  const named = [env.text('FISSION_DEFAULT_NAMESPACE'), env.text('FISSION_RESOURCE_NAMESPACES')]
    .flatMap((names) => names?.split(',') ?? [])
    .map((name) => name.trim())
    .filter(Boolean);
  return {
    mode: env.choice('FISSION_TENANCY_MODE', ['static', 'dynamic', 'cluster'], 'static'),
    namespaces: named.length > 0 ? [...new Set(named)] : ['default'],
    functionNamespace: env.text('FISSION_FUNCTION_NAMESPACE'),
  };
}

export function readKubernetesSettings(env: Environment): KubernetesSettings {
  const host = env.text('KUBERNETES_SERVICE_HOST');
  return {
    kubeconfigs: env.text('KUBECONFIG')?.split(path.delimiter).filter(Boolean) ?? [],
    ...(host && { inCluster: { host, port: env.integer('KUBERNETES_SERVICE_PORT', 443, 1, 65535) } }),
    qps: env.read('KUBE_CLIENT_QPS', 'a number above 0', parseRate) ?? 200,
    burst: env.integer('KUBE_CLIENT_BURST', 500, 1),
    watchSeconds: Math.round(env.milliseconds('FISSION_ENVOY_WATCH_TIMEOUT', 30_000, 1000) / 1000),
    tenancy: readTenancy(env),
    watchSlices: env.choice('ROUTER_ENDPOINTSLICE_CACHE_MODE', ['on', 'off'], 'on') === 'on',
    writeStatus: env.flag('FISSION_ENVOY_WRITE_STATUS', true),
    writeRoutes: env.flag('FISSION_ENVOY_WRITE_ROUTES', true),
    routerNamespace: env.text('POD_NAMESPACE') ?? 'fission',
    ...(env.flag('GATEWAY_API_ENABLED', false) && {
      gateway: {
        defaultParent: env.read('GATEWAY_DEFAULT_PARENTREF', 'NAME or NAMESPACE/NAME', parseParent),
      },
    }),
  };
}
