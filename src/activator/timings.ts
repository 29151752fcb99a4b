/** Every duration that the activator uses, in milliseconds. Those that depend on another are computed from it. */
import type { BackOff } from '../lib/back-off.js';

/** The manual promises that a deleted pod gets no new request after this long. */
const DELETED_POD_LIMIT_MS = 5000;
/** How often Envoy sends a load report when no waiter depends on one. */
const REPORT_MS = 1000;
/** How long a change of clusters, or a request, can be on its way between the activator and a busy Envoy. */
export const IN_TRANSIT_MS = 100;
/** How often a pool with waiters plans again by itself. Deadlines are kept to within this. */
export const TICK_MS = 25;
/** How long the activator relies on something that it has learnt once and cannot confirm cheaply. */
export const FORGET_AFTER_MS = 60_000;

/** A pause that does not keep the process alive. */
export const pause = (milliseconds: number): Promise<void> =>
  new Promise((resolve) => setTimeout(resolve, milliseconds).unref());

// Load reports

/** A pod that no report has shown in use for this long is idle, even if one report was late. */
export const IDLE_MS = 1.5 * REPORT_MS;
/**
 * A pool that has had no waiter or running request for this long is idle. That takes longer than for a pod, because
 * an idle pool divides its new pods without waiting for the other replicas.
 */
export const IDLE_POOL_MS = 2 * REPORT_MS;
/** Use is steady once it spans two reports, even if the second was early. */
export const STEADY_USE_MS = 0.9 * REPORT_MS;
/** Reports are frequent while a waiter depends on them. After this long without two, the pool does without. */
export const LATE_REPORTS_MS = 4 * IN_TRANSIT_MS;
/** Reports leave out requests that are still dialling, so after a grant has missed they are ignored for a time. */
export const IGNORE_REPORTS: BackOff = { firstMs: 5, longestMs: REPORT_MS };
/** A WebSocket's handshake is expected to end within this, so no pod is started for the requests behind it. */
export const HANDSHAKE_MS = 1000;

// Trust in pods that no EndpointSlice lists

/** How long a pod is trusted after the executor has named it. The rest of the limit is for telling Envoy. */
export const TRUST_MS = DELETED_POD_LIMIT_MS - 8 * IN_TRANSIT_MS;
/** Two roll calls fit into the time of trust, so a pod that one of them misses stays in use. */
export const ROLL_CALL_MS = (TRUST_MS - 2 * IN_TRANSIT_MS) / 2;
/** A pod that was last named this long ago is asked for at once, even if it is another replica's turn. */
export const URGENT_ROLL_CALL_MS = TRUST_MS - ROLL_CALL_MS / 2;
/** The longest pause before a roll call is repeated. It is random, so that two replicas do not collide again. */
export const ROLL_CALL_RETRY_MS = ROLL_CALL_MS / 10;
/** A roll call gives up on a check after this long. The executor answers at once unless it is replacing a pod. */
export const CHECK_TIMEOUT_MS = 0.75 * ROLL_CALL_MS;
/** After this long without an answer to a check, the executor is tapped. It is down if the tap takes as long too. */
export const LIFE_SIGN_MS = CHECK_TIMEOUT_MS / 2;
/** A roll call sends a batch of checks this often, so that other functions' work runs in between. */
export const CHECK_BATCH_MS = 10;
/** Roll calls keep a pod trusted for this long after its last request. They also put off its reaping. */
export const keepTrustedMs = (idleSeconds: number): number => Math.min(10_000, (idleSeconds * 1000) / 4);

// Replicas

/** While replicas are adding pods, roll calls are this frequent, so that each soon learns of the others' pods. */
export const SETTLING_ROLL_CALL_MS = ROLL_CALL_MS / 4;
/** New pods are divided when none has come for this long. By then every replica has seen them all. */
export const SETTLING_MS = 2 * SETTLING_ROLL_CALL_MS;
/** If pods keep coming, they are divided after this long anyway. */
export const LONGEST_SETTLING_MS = 10 * SETTLING_MS;
/** The manual promises that a replica which has joined shares the others' pods for no longer than this. */
export const SHARING_LIMIT_MS = 30_000;
/**
 * How long DNS is taken to lag behind the replicas that come and go. The rest of the limit is for reports to show that a
 * replica needs pods of its own, and for those to be divided.
 */
export const PEER_LAG_MS = SHARING_LIMIT_MS - 2 * REPORT_MS - SETTLING_MS;

// Queues and scaling

/** How long a large pool rests after a plan. It leaves most of the CPU to other functions, even on a slow machine. */
export const planRestMs = (backends: number, tookMs: number): number =>
  backends < 50 ? 0 : Math.max(backends / 50, 4 * tookMs);
/** The first pod has this long to arrive before further pods are asked for. */
export const FIRST_POD_HEAD_START_MS = 100;
/** The number of calls at once may double on every tick, even one that comes a little early. */
export const RAMP_STEP_MS = TICK_MS - 1;
/** How long the queue's sentinel outlasts the last waiter. At the pod limit, another waiter is likely to come soon. */
export const SENTINEL_LINGER_MS = { growing: TICK_MS, atPodLimit: 20 * TICK_MS };
/** The pause after a call to the executor that failed or brought no new pod. */
export const CALL_PAUSE: BackOff = { firstMs: 100, longestMs: 2000 };
/** A call outlasts its last waiter by this much, so that a caller who tries again finds the pod further along. */
export const UNNEEDED_CALL_MS = 2000;
/** How often a pool with calls but no waiters plans again, to cancel those calls. */
export const CALLS_TICK_MS = UNNEEDED_CALL_MS / 8;

// Slots of strict functions

/** Under load a slot serves one request after another until it is this old. That saves two calls for each. */
export const SLOT_REUSE_MS = 250;
/** How long a slot that has come free waits for the next request. */
export const SLOT_KEEP_MS = 10;
/**
 * How long a slot rests after Envoy found its pod full, as when a request from before a restart still runs there.
 * A slot is returned after TRUST_MS, which also ends its rest.
 */
export const SLOT_REST: BackOff = { firstMs: 20, longestMs: TRUST_MS };
/** At the pod limit, a replica has the slots for this long before it lets the other replicas have them. */
export const TURN_MS = SLOT_REUSE_MS;
/** The pause between a replica's calls while other replicas have all the slots. */
export const SLOT_POLL: BackOff = { firstMs: 40, longestMs: 40, jitter: 0.5 };
/** After its turn a replica asks for nothing, for long enough that each of the others asks once. */
export const YIELD_MS = 1.5 * SLOT_POLL.longestMs;
/** A 429 suggests that another router wants slots too, so turns are taken for this long even without peers. */
export const CONTENTION_MS = 10_000;

// Backends

/** How often an address that a waiter needs is dialled, between the steps of Fission's back-off. */
export const PROBE_POLL_MS = 40;
/** The pause before a listed pod that never answered is probed again. */
export const REPROBE_MS = 2000;
/** How long a pod that keeps closing connections is set aside. */
export const SET_ASIDE: BackOff = { firstMs: 2000, longestMs: 300_000 };
/** How often a backend in use is tapped: five times within its idle timeout, so one lost tap does no harm. */
export const tapIntervalMs = (idleSeconds: number): number => Math.min(5000, (idleSeconds * 1000) / 5);

/** How long an idle address that no slice lists is kept: until shortly before the executor would reap it. */
export function keepIdleMs(idleSeconds: number): number {
  // A new address must last until its first request has reached it.
  const timeoutMs = Math.max(idleSeconds, 1) * 1000;
  return Math.min(FORGET_AFTER_MS, Math.max(timeoutMs - 2.5 * REPORT_MS, timeoutMs / 2));
}
