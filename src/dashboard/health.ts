/** The router's state in a word, with what is wrong if anything is. */
import { guardsOf } from '../fission/parse-policies.js';
import { counted } from '../lib/terminal.js';
import { faultsOf, unwatched, type Fault, type Probes } from './faults.js';
import type { Inputs } from './inputs.js';
import type { Section } from './server.js';
import type { Traffic } from './traffic.js';
import { outdatedTriggers, unreadableTriggers, type Standings } from './triggers.js';

interface Health {
  state: 'starting' | 'live' | 'degraded' | 'draining';
  /** Why the router is not simply live. With faults, it is the first one's. */
  message?: string;
  faults: Fault[];
}

/** What `fission-envoy status` learns of a replica. */
export interface Status extends Health {
  /** Whether it has an Envoy that serves its triggers. */
  isReady: boolean;
  triggers: { total: number; unserved: number; guarded: number };
  /** Whether an Envoy has accepted the present route of every guarded trigger. */
  enforcesGuards: boolean;
  /** What is no fault, but may want a look. */
  notes: string[];
}

/** What the router is busy with, if it is not serving. */
function phaseOf(inputs: Inputs): Omit<Health, 'faults'> | undefined {
  const { state, plane } = inputs;
  if (state.phase === 'draining')
    return { state: 'draining', message: 'The router is stopping, and lets its running requests finish.' };
  const starting = (message: string): Omit<Health, 'faults'> => ({ state: 'starting', message });
  if (!state.hasRead)
    return starting(unwatched(inputs) || 'The router is reading its triggers and functions.');
  const awaited = plane.keys.awaited.join(', ');
  if (awaited)
    return starting(`The router is waiting for the keys of ${awaited}, which another replica has.`);
  return state.phase === 'starting' ? starting('The router is waiting for Envoy.') : undefined;
}

function healthOf(inputs: Inputs, probes: Probes, traffic: Traffic): Health {
  const phase = phaseOf(inputs);
  if (phase) return { ...phase, faults: [] };
  const faults = faultsOf(inputs, probes, traffic);
  return { state: faults.length > 0 ? 'degraded' : 'live', message: faults[0]?.message, faults };
}

/** Answers at once, with what the probes last found. */
export function health(inputs: Inputs, probes: Probes, traffic: Traffic): Section {
  const { state, plane } = inputs;
  return () => ({
    ...healthOf(inputs, probes, traffic),
    revision: `${state.revision}.${plane.table.revision}`,
  });
}

function notesOf({ plane }: Inputs, deadLetters = 0): string[] {
  const [example, ...others] = outdatedTriggers(plane);
  const more = others.length > 0 ? ` So it is with ${counted(others.length, 'other trigger')}.` : '';
  return [
    ...(example ? [`The trigger ${example} cannot be read, so its last good version is served.${more}`] : []),
    ...(deadLetters > 0 ? [`The async queue has ${counted(deadLetters, 'dead letter')}.`] : []),
  ];
}

/** Waits for the probes. */
export function status(inputs: Inputs, probes: Probes, traffic: Traffic, standings: Standings): Section {
  const { state, plane } = inputs;
  return async (): Promise<Status> => {
    const [queue] = await Promise.all([probes.statestore?.fresh(), probes.executor.fresh()]);
    const found = healthOf(inputs, probes, traffic);
    const [verdicts, unreadable] = [await standings.all(), unreadableTriggers(plane).length];
    const guarded = verdicts.filter(({ trigger }) => guardsOf(trigger.policies).length > 0);
    const hasEnvoy = plane.ads.envoys().length > 0 && !state.envoy?.isSilent;
    return {
      ...found,
      isReady: state.phase === 'serving' && hasEnvoy,
      triggers: {
        total: verdicts.length + unreadable,
        unserved: verdicts.filter(({ served }) => !served).length + unreadable,
        guarded: guarded.length,
      },
      notes: notesOf(inputs, queue?.value?.dead),
      enforcesGuards:
        state.hasRead && hasEnvoy && guarded.every(({ trigger }) => plane.routes.isConfirmed(trigger.key)),
    };
  };
}
