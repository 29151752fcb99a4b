/** A workload in the shape of Fission's router, with values that are not its chart's defaults. */
export function routerWorkload({ kind = 'Deployment', namespace, version = '1.27.0', env = {} } = {}) {
  const labels = { application: 'fission-router', svc: 'router' };
  const probe = (path) => ({ httpGet: { path, port: 8888 }, periodSeconds: 5 });
  const variables = { ROUTER_ENDPOINTSLICE_CACHE_MODE: 'on', GRACEFUL_SHUTDOWN_TIMEOUT: '1m', ...env };
  const router = {
    name: 'router',
    image: `example.test/fission-bundle:${version}`,
    imagePullPolicy: 'Always',
    command: ['/fission-bundle'],
    args: [
      '--routerPort',
      '8888',
      '--routerInternalPort',
      '8889',
      '--executorUrl',
      'http://executor.fission',
    ],
    env: [
      ...Object.entries(variables).map(([name, value]) => ({ name, value })),
      {
        name: 'FISSION_INTERNAL_AUTH_SECRET',
        valueFrom: { secretKeyRef: { name: 'fission-internal-auth', key: 'secret' } },
      },
    ],
    resources: { limits: { memory: '1Gi' } },
    readinessProbe: probe('/readyz'),
    livenessProbe: { ...probe('/router-healthz'), initialDelaySeconds: 35 },
    volumeMounts: [{ name: 'features', mountPath: '/etc/config' }],
    ports: [
      { name: 'metrics', containerPort: 8080 },
      { name: 'http', containerPort: 8888 },
      { name: 'internal', containerPort: 8889 },
    ],
  };
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name: 'router', ...(namespace && { namespace }), labels },
    spec: {
      ...(kind === 'Deployment' && { replicas: 3 }),
      selector: { matchLabels: labels },
      template: {
        metadata: { labels, annotations: { 'prometheus.io/port': '8080' } },
        spec: {
          serviceAccountName: 'fission-router',
          securityContext: { runAsUser: 2000, runAsNonRoot: true },
          nodeSelector: { pool: 'edge' },
          containers: [router],
          volumes: [{ name: 'features', configMap: { name: 'feature-config' } }],
        },
      },
    },
  };
}

/** The image of each container, by its name. */
export function imagesOf({ spec }) {
  const { initContainers = [], containers } = spec.template.spec;
  return Object.fromEntries([...initContainers, ...containers].map(({ name, image }) => [name, image]));
}

export function swappedImages(image, envoy = 'envoyproxy/envoy:v1.40.0') {
  return { 'envoy-bootstrap': image, envoy, router: image };
}
