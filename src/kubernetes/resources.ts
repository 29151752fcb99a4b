/** The kinds that the router reads or writes, and their paths. */

export interface Resource {
  apiVersion: string;
  kind: string;
  plural: string;
}

/** What every stored object has. The API server has checked this much; the rest is for each reader to check. */
export interface KubeObject {
  metadata: {
    name: string;
    /** Absent for a cluster-scoped kind. */
    namespace?: string;
    uid: string;
    resourceVersion: string;
    generation?: number;
    creationTimestamp?: string;
    deletionTimestamp?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
  };
  spec?: unknown;
  status?: unknown;
}

const resource = (apiVersion: string, kind: string, plural: string): Resource => ({
  apiVersion,
  kind,
  plural,
});

export const TRIGGERS = resource('fission.io/v1', 'HTTPTrigger', 'httptriggers');
export const FUNCTIONS = resource('fission.io/v1', 'Function', 'functions');
export const RECORDERS = resource('fission.io/v1', 'Recorder', 'recorders');
export const TENANTS = resource('fission.io/v1', 'FissionTenant', 'fissiontenants');
export const ENDPOINT_SLICES = resource('discovery.k8s.io/v1', 'EndpointSlice', 'endpointslices');
export const INGRESSES = resource('networking.k8s.io/v1', 'Ingress', 'ingresses');
export const HTTP_ROUTES = resource('gateway.networking.k8s.io/v1', 'HTTPRoute', 'httproutes');

export const ALL_NAMESPACES = '';

export function pathOf({ apiVersion, plural }: Resource, namespace: string, name?: string): string {
  const scope = namespace === ALL_NAMESPACES ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  return `/apis/${apiVersion}${scope}/${plural}${name ? `/${encodeURIComponent(name)}` : ''}`;
}

/** The two halves of a `namespace/name` key. */
export function splitKey(key: string): { namespace: string; name: string } {
  const slash = key.indexOf('/');
  return { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}
