import { scrape, sum } from '../../test/support/metrics.js';
import { recorder, startRedis } from '../../test/support/records.js';
import { variant } from '../contestants.js';
import { ROOMY, routeOf, served } from '../objects.js';
import { row } from '../report.js';
import { awake, loadInTurns } from '../rounds.js';
import type { Scenario } from '../scenario.js';

export const recorded: Scenario = {
  about:
    "A warm GET that a Recorder selects, and one that it does not, 16 connections. Redis's CPU is left out.",
  async run(rig) {
    const redis = await startRedis();
    rig.defer(redis.kill);
    const names = ['plain', 'recorded'];
    const objects = rig.backWithNginx(names.flatMap((name) => served(name, ROOMY)));
    const source = await rig.populate('specs', [...objects, recorder('recorded')]);
    const recording = variant(rig.ours, 'ours', {
      FISSION_ENVOY_REDIS_URL: `redis://127.0.0.1:${redis.port}`,
    });
    const [without, router] = await rig.enterAll([rig.ours, recording], source, names.map(routeOf));
    const load = (path: string) => () => ({ path, connections: 16 });
    const results = await loadInTurns(rig, [
      { name: 'no Redis', router: without, load: load('/plain') },
      { name: 'not selected', router, load: load('/plain') },
      { name: 'recorded', router, load: load('/recorded') },
    ]);

    const samples = await awake(router, () => scrape({ metricsPort: router.ports.metrics }));
    const [stored, dropped] = ['stored', 'dropped'].map((fate) =>
      sum(samples, `fission_envoy_records_${fate}_total`),
    );
    if (!stored) throw new Error('nothing was recorded');
    const losses = { recorded: { rounds: [{ percent: (100 * dropped) / (stored + dropped) }] } };
    return [
      row('CPU, µs', results, 'cpuUs', ['not selected', 'no Redis'], ['recorded', 'no Redis']),
      row('p99, ms', results, 'p99Ms', ['not selected', 'no Redis'], ['recorded', 'no Redis']),
      row('Records dropped, %', losses, 'percent'),
    ];
  },
};
