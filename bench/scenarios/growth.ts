import { times } from '../../test/support/client.js';
import { startBackend, type Backend } from '../backend.js';
import { routeOf, served, type Route } from '../objects.js';
import { row } from '../report.js';
import type { Rig } from '../rig.js';
import { alternate } from '../rounds.js';
import { Running } from '../running.js';
import type { Scenario } from '../scenario.js';
import { inParallel, type Source } from '../sources.js';

const PODS_PER_FUNCTION = 10;

type Populate = (count: number) => Promise<{ source: Source; sample: Route[] }>;

async function compareWithTenth(rig: Rig, count: number, populate: Populate) {
  const entrants = [
    { name: 'all', ...(await populate(count)) },
    { name: 'a tenth', ...(await populate(count / 10)) },
  ];
  const results = await alternate(rig.settings.rounds, entrants, async ({ source, sample }) => {
    const router = await Running.start(rig.ours, source, sample);
    const figures = { seconds: router.startMs / 1000, cpu: router.cpuMs() / 1000, mib: router.rssMiB() };
    await router.stop();
    return figures;
  });
  return [
    row('Start to fully served, s', results, 'seconds', ['all', 'a tenth', 10]),
    row('CPU until then, s', results, 'cpu', ['all', 'a tenth']),
    row('Memory then, MiB', results, 'mib', ['all', 'a tenth', 10]),
  ];
}

export const manyTriggers: Scenario = {
  about: 'Ours with 100,000 triggers and functions in spec files.',
  run: (rig) => compareWithTenth(rig, rig.size(100_000, 500), (count) => rig.table('specs', count)),
};

async function listWarmPods(rig: Rig, backend: Backend, count: number) {
  const source = await rig.namespace();
  const names: string[] = times(count / PODS_PER_FUNCTION, (index) => `listed-${index}`);
  await source.addAdmitted(names.flatMap((name) => served(name)));
  await inParallel([...names.entries()], ([index, name]) => {
    const from = index * PODS_PER_FUNCTION;
    return source.listPods(name, backend.hosts.slice(from, from + PODS_PER_FUNCTION), backend.port);
  });
  // The executor does not hand out nginx for these, so only a listed pod can answer with the function's name.
  return { source, sample: names.map(routeOf) };
}

export const manyPods: Scenario = {
  about: `Ours with 5,000 warm pods in EndpointSlices, ${PODS_PER_FUNCTION} to a function. Each function is called.`,
  async run(rig) {
    const count = rig.size(5000, 100);
    const backend = await startBackend(rig.folder(), count);
    rig.defer(backend.stop);
    return compareWithTenth(rig, count, (pods) => listWarmPods(rig, backend, pods));
  },
};
