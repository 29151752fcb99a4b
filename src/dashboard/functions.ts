/** The functions that have pods or callers, and the view of a single function. */
import type { PoolView } from '../activator/activator.js';
import { functionKeyIn, poolKeyOf } from '../fission/admission.js';
import { keyOf } from '../fission/objects.js';
import { UserError } from '../lib/errors.js';
import { filterInSlices } from '../lib/time-slices.js';
import { compareText } from '../routing/precedence.js';
import type { ColdStarts } from './cold-starts.js';
import type { Inputs } from './inputs.js';
import type { LastErrors } from './last-errors.js';
import { pageOf } from './listing.js';
import type { RouterState } from './router-state.js';
import type { Section } from './server.js';
import type { Traffic } from './traffic.js';

const MOST_PODS = { inList: 12, inView: 100 };
const MOST_TRIGGERS = 25;

const isInUse = ({ pods, waiting, asking }: PoolView): boolean => pods.length + waiting + asking > 0;

function poolView(
  { fn, current, waiting, asking, pods }: PoolView,
  state: RouterState,
  most: number,
): object {
  return {
    name: poolKeyOf(fn),
    function: fn.key,
    executorType: fn.executorType,
    current,
    waiting,
    starting: asking,
    running: pods.reduce((sum, { running }) => sum + running, 0),
    podCount: pods.length,
    pods: pods.slice(0, most).map((pod) => ({ ...pod, name: state.podName(poolKeyOf(fn), pod.address) })),
  };
}

export function functions({ plane: { activator }, state }: Inputs, traffic: Traffic): Section {
  return (query) => {
    const failing = new Set(traffic.failing('function').map(({ name }) => name));
    const urgency = ({ fn, waiting }: PoolView): number =>
      2 * Number(failing.has(fn.key)) + Number(waiting > 0);
    return pageOf(query, {
      items: activator.view().filter(isInUse),
      words: ({ fn, current, asking, pods }) => [
        poolKeyOf(fn),
        failing.has(fn.key) && 'failing',
        current ? fn.executorType : `${fn.executorType}, earlier generation`,
        asking > 0 && `${asking} asked for`,
        ...pods.flatMap((pod) => [state.podName(poolKeyOf(fn), pod.address), pod.address, pod.state]),
      ],
      compare: (a, b) => urgency(b) - urgency(a) || compareText(a.fn.key, b.fn.key),
      view: (pool) => ({ ...poolView(pool, state, MOST_PODS.inList), isFailing: failing.has(pool.fn.key) }),
    });
  };
}

interface Observers {
  traffic: Traffic;
  lastErrors: LastErrors;
  coldStarts: ColdStarts;
}

/** Reads `name`, as `NAMESPACE/NAME`. */
export function oneFunction(inputs: Inputs, { traffic, lastErrors, coldStarts }: Observers): Section {
  const { plane, state } = inputs;
  return async (query) => {
    const key = query.get('name') ?? '';
    if (!state.functions.has(key)) throw new UserError(`There is no function ${key}.`);
    const verdicts = await filterInSlices([...plane.table.verdicts()], ({ trigger }) =>
      trigger.functions.some(({ name }) => keyOf(trigger.namespace, name) === key),
    );
    const triggers = verdicts.map(({ trigger }) => trigger.key).sort();
    const versions = traffic.names('version').filter((name) => functionKeyIn(name) === key);
    const withTraffic = (kind: 'version' | 'trigger') => (name: string) => ({
      name,
      ...traffic.viewOf(kind, name),
    });
    return {
      name: key,
      traffic: traffic.viewOf('function', key),
      versions: versions.sort().map(withTraffic('version')),
      triggers: triggers.slice(0, MOST_TRIGGERS).map(withTraffic('trigger')),
      triggerCount: triggers.length,
      pools: plane.activator
        .view()
        .filter((pool) => pool.fn.key === key && isInUse(pool))
        .map((pool) => poolView(pool, state, MOST_PODS.inView)),
      coldStarts: coldStarts.latest((pool) => functionKeyIn(pool) === key),
      lastErrors: lastErrors.of(key).map((error) => ({
        ...error,
        podName:
          'pod' in error
            ? state.podName(poolKeyOf({ key, version: error.version }), error.pod ?? '')
            : undefined,
      })),
      hasOutput: inputs.output !== undefined,
    };
  };
}
