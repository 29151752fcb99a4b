import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, describe, it } from 'node:test';
import { packageFile } from '../../src/lib/package-files.js';
import { ASYNC, IN_MEMORY } from '../support/async.js';
import { writeCertificate } from '../support/certificates.js';
import { send, steadyLoad, times } from '../support/client.js';
import { condaTool } from '../support/conda.js';
import { startKube } from '../support/kube.js';
import { functionObject, triggerObject } from '../support/kube-objects.js';
import { annotated } from '../support/manifests.js';
import { openIdProvider, signingKey } from '../support/openid.js';
import { freePort, Program } from '../support/program.js';
import { Router } from '../support/router.js';
import { guardedTrigger } from '../support/swap.js';
import { until } from '../support/until.js';

const RULES = packageFile('deploy/monitoring/alerts.yaml');
const PATIENT = { timeoutMs: 90_000, pauseMs: 250 };
const FUNCTION = 'function_name=~"$Function_Name",function_namespace=~"$Function_Namespace"';

/** What the dashboards in Fission's chart ask of the router. */
const FISSION_QUERIES = [
  'sum(rate(http_requests_total{code=~"20.*"}[$__rate_interval])) / sum(rate(http_requests_total[$__rate_interval]))',
  'sum(http_requests_in_flight{namespace="fission"})',
  'http_requests_in_flight',
  'sum(fission_function_overhead_seconds_sum/fission_function_overhead_seconds_count)',
  'histogram_quantile(0.99, sum(rate(fission_function_overhead_seconds_bucket[$__rate_interval])) by (le, function_namespace, function_name, method, code))',
  `increase(fission_function_calls_total{${FUNCTION}}[1m])`,
  `increase(fission_function_errors_total{${FUNCTION}}[1m])`,
  'http_requests_in_flight{path=~"$Path"}',
  'http_requests_duration_seconds_sum{path!="/healthz",path!~"/v2/.*",path!~"/router.*",path=~"$Path"}/http_requests_duration_seconds_count{path=~"$Path"}',
  'label_values(fission_function_calls_total, function_name)',
  'label_values(fission_function_calls_total, namespace)',
  'label_values(http_requests_total, path)',
];

/** Fills in what Grafana would, with "All" for each variable. */
const asGrafana = (query) =>
  query
    .replace(/^label_values\((.*), (\w+)\)$/, 'count by ($2) ($1) unless count($1)')
    .replaceAll('$__rate_interval', '1m')
    .replace(/\$\w+/g, '.*');

/** conda-forge's build of Prometheus has no promtool. Debian's package `prometheus` has. */
const promtool = (...args) => execFileSync('promtool', args, { encoding: 'utf8' });

it('promtool passes the alert rules, and they fire when they should', () => {
  assert.match(promtool('check', 'rules', RULES), /SUCCESS/);
  assert.match(promtool('test', 'rules', packageFile('test/tools/alert-cases.yaml')), /SUCCESS/);
});

describe('a real Prometheus', () => {
  let kube, provider, router, prometheus, port;
  before(async () => {
    kube = await startKube();
    const { kubeconfig } = await kube.routerAccess({ namespaces: ['shop'] });
    const functionref = { type: 'function-weights', functionweights: { old: 50, next: 50 } };
    const staff = triggerObject('shop', 'staff', { functionref });
    await kube.admin.createAll([
      ...['old', 'next', 'mortal'].map((name) => functionObject('shop', name)),
      functionObject('shop', 'narrow', { concurrency: 1 }),
      functionObject('shop', 'late', { functionTimeout: 1 }),
      ...['mortal', 'narrow', 'late'].map((name) =>
        triggerObject('shop', name, { relativeurl: `/${name}`, functionref: { type: 'name', name } }),
      ),
      triggerObject('shop', 'canary', { relativeurl: '/canary/{id}', functionref }),
      { ...staff, metadata: { ...staff.metadata, ...annotated({ auth: 'staff' }) } },
      guardedTrigger('shop', 'closed', { auth: 'absent' }),
    ]);
    provider = await openIdProvider();
    provider.useKeys(signingKey());
    await provider.listen();
    const env = { FISSION_DEFAULT_NAMESPACE: 'shop', ...IN_MEMORY, FISSION_ENVOY_OIDC_FILE: '' };
    router = await Router.create({ specs: false, args: ['--kubeconfig', kubeconfig], env });
    env.FISSION_ENVOY_OIDC_FILE = path.join(router.folder, 'providers.yaml');
    fs.writeFileSync(env.FISSION_ENVOY_OIDC_FILE, `staff: { issuer: "${provider.issuer}", audiences: shop }`);
    const tls = path.join(router.folder, 'tls');
    writeCertificate(tls, 'DNS:shop.test');
    Object.assign(env, { FISSION_ENVOY_TLS_DIR: tls, FISSION_ENVOY_TLS_PORT: await freePort() });
    await router.start();
    await router.ready();

    const static_configs = [
      { targets: [`127.0.0.1:${router.metricsPort}`], labels: { namespace: 'fission' } },
    ];
    const scrape_configs = [{ job_name: 'router', scrape_interval: '2s', static_configs }];
    const file = path.join(router.folder, 'prometheus.json');
    fs.writeFileSync(file, JSON.stringify({ scrape_configs, rule_files: [RULES] }));
    port = await freePort();
    prometheus = new Program(condaTool('prometheus', 'prometheus'), [
      `--config.file=${file}`,
      `--storage.tsdb.path=${path.join(router.folder, 'data')}`,
      `--web.listen-address=127.0.0.1:${port}`,
    ]);
  });
  after(async () => {
    await prometheus?.stop('SIGKILL');
    await Promise.all([router?.stop(), kube?.stop()]);
    provider?.close();
  });

  async function ask(query, time = Date.now() / 1000) {
    const { json, text } = await send(
      port,
      `/api/v1/query?${new URLSearchParams({ query, time: String(time) })}`,
    );
    assert.equal(json?.status, 'success', `${query}: ${text}`);
    return json.data.result;
  }

  /** The sum of each series' last sample. */
  const total = async (query, time?) =>
    (await ask(query, time)).reduce((sum, { value, values }) => sum + Number((value ?? values.at(-1))[1]), 0);

  it("gives the canary controller's queries the true counts", async () => {
    const labels = 'function_name="next",function_namespace="shop",path="/canary/{id}",method="GET"';
    const [calls, errors] = ['calls', 'errors'].map((kind) => `fission_function_${kind}_total{${labels}}`);
    const seen = () => router.executor.podsOf('next').flatMap(({ requests }) => requests);
    const failures = (requests) => requests.filter((request) => request.path.includes('500')).length;
    async function traffic() {
      let count = 0;
      const load = steadyLoad(router.port, () => `/canary/${count}?status=${count++ % 5 ? 200 : 500}`, 4);
      await until(() => load.count() > 400, PATIENT);
      await load.stop();
      await until(async () => (await total(calls)) === seen().length, PATIENT);
      return { at: Math.ceil(Date.now() / 1000), calls: seen().length, errors: failures(seen()) };
    }

    const first = await traffic();
    await until(() => Date.now() / 1000 > first.at);
    const second = await traffic();
    const window = `${second.at - first.at}s`;
    const inWindow = async (series) =>
      (await total(`${series}[${window}]`, second.at)) -
      (await total(`${series} offset ${window}`, second.at));
    assert.ok(second.errors > first.errors);
    assert.equal(await inWindow(calls), second.calls - first.calls);
    assert.equal(await inWindow(errors), second.errors - first.errors);
  });

  it("has data for every query of Fission's dashboards, and of ours", async () => {
    const { panels, templating } = JSON.parse(
      fs.readFileSync(packageFile('deploy/monitoring/dashboard.json'), 'utf8'),
    );
    const empty = new Set([
      ...FISSION_QUERIES,
      ...panels.flatMap(({ targets = [] }) => targets.map(({ expr }) => expr)),
      ...templating.list.filter(({ type }) => type === 'query').map(({ query }) => query),
    ]);
    await until(async () => {
      // A failed dial and a cold start, a queue, two timeouts, a refusal, and an async call that becomes a dead letter.
      for (const pod of router.executor.podsOf('mortal')) router.executor.kill(pod);
      await Promise.all([
        router.get('/mortal'),
        ...times(3, () => router.get('/narrow?ms=50')),
        router.get('/late?ms=1500'),
        router.get('/late?hold&chunk'),
        router.get('/staff'),
        router.get('/narrow?status=400', { headers: ASYNC }),
      ]);
      for (const query of empty)
        if ((await ask(asGrafana(query))).some(({ value }) => value[1] !== 'NaN')) empty.delete(query);
      return empty.size === 0;
    }, PATIENT).catch(() => {});
    assert.deepEqual([...empty], []);
  });

  it('has every metric that an alert reads', async () => {
    const names = new Set(fs.readFileSync(RULES, 'utf8').match(/\bfission_\w+/g));
    assert.ok(names.size > 0);
    for (const name of names) assert.notDeepEqual(await ask(name), [], name);
  });
});
