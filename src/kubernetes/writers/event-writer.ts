/** Writes a Kubernetes Event on a trigger that closes, opens again, or changes its guards. */
import { GUARD_NAMES } from '../../fission/annotations.js';
import type { Key } from '../../fission/objects.js';
import { digest } from '../../lib/digest.js';
import type { Logger } from '../../lib/logger.js';
import { hasCode, type KubeClient } from '../client.js';
import { pathOf, splitKey, TRIGGERS, type KubeObject, type Resource } from '../resources.js';
import { WorkQueue } from './work-queue.js';

const EVENTS: Resource = { apiVersion: 'v1', kind: 'Event', plural: 'events' };
const COMPONENT = 'fission-envoy';
const LONGEST_MESSAGE = 1024;
/** While the API server is away, this many Events wait for each trigger. */
const MOST_WAITING = 5;
/** Fission's chart does not let its router write Events. After a refusal, a namespace is left alone for this long. */
const FORBIDDEN_MS = 10 * 60_000;

type Policies = Record<string, string>;

interface Tracked {
  uid: string;
  /** A digest of its generation and annotations. A write to its status changes neither. */
  content: string;
  /** The version that last changed the content. Absent if this replica has seen no change. */
  editVersion?: string;
  /** Why it is closed, if it is, and what the last Event said of that. */
  closure?: string;
  toldClosure?: string;
  waiting: object[];
}

export class EventWriter {
  private readonly triggers = new Map<Key, Tracked>();
  private readonly forbiddenAt = new Map<string, number>();
  private readonly queue: WorkQueue;

  constructor(
    private readonly client: Pick<KubeClient, 'call'>,
    private readonly log: Logger,
  ) {
    this.queue = new WorkQueue((key) => this.write(key), "Cannot write a trigger's Event; retrying", log);
  }

  observe(key: Key, object: KubeObject | undefined): void {
    if (!object) return void this.triggers.delete(key);
    const { uid, resourceVersion, generation, annotations } = object.metadata;
    const content = digest(JSON.stringify([generation, annotations]), 16);
    const known = this.triggers.get(key);
    if (known?.uid !== uid) this.triggers.set(key, { uid, content, waiting: [] });
    else if (known.content !== content) Object.assign(known, { content, editVersion: resourceVersion });
  }

  /** `closure` says why the trigger is closed, and is undefined if it is not. */
  noteClosure(key: Key, closure: string | undefined): void {
    const tracked = this.triggers.get(key);
    if (tracked) tracked.closure = closure;
  }

  /** Called when the trigger's status shows its verdict. `since` is the time of the condition's last transition. */
  noteStatus(key: Key, since: string): void {
    const tracked = this.triggers.get(key);
    if (!tracked || tracked.toldClosure === tracked.closure) return;
    const closure = (tracked.toldClosure = tracked.closure);
    if (closure) this.add(key, since, 'Warning', 'Closed', closure);
    else this.add(key, since, 'Normal', 'Reopened', 'The trigger is no longer closed.');
  }

  /** The guards with which a trigger is created are no change. */
  noteGuards(key: Key, before: Policies, after: Policies): void {
    const version = this.triggers.get(key)?.editVersion;
    if (version === undefined) return;
    const changed = GUARD_NAMES.filter((name) => before[name] !== after[name]);
    const text = changed
      .map((name) => `${name}: ${before[name] ?? 'none'} -> ${after[name] ?? 'none'}`)
      .join('; ');
    if (changed.some((name) => after[name] === undefined))
      this.add(key, version, 'Warning', 'GuardRemoved', text);
    else if (text) this.add(key, version, 'Normal', 'GuardsChanged', text);
  }

  stop(): void {
    this.queue.stop();
  }

  /** `occasion` is the same on every replica. They then choose the same name, and the API server keeps one Event. */
  private add(key: Key, occasion: string, type: 'Normal' | 'Warning', reason: string, message: string): void {
    const tracked = this.triggers.get(key);
    if (!tracked) return;
    const [{ namespace, name }, { uid }] = [splitKey(key), tracked];
    const now = new Date().toISOString();
    const suffix = digest([uid, occasion, reason, message].join(), 16);
    const event = {
      metadata: { namespace, name: `${name.slice(0, 200).replace(/[.-]+$/, '')}.${suffix}` },
      involvedObject: { apiVersion: TRIGGERS.apiVersion, kind: TRIGGERS.kind, namespace, name, uid },
      ...{ type, reason, message: message.slice(0, LONGEST_MESSAGE) },
      ...{ source: { component: COMPONENT }, firstTimestamp: now, lastTimestamp: now, count: 1 },
    };
    if (tracked.waiting.push(event) > MOST_WAITING) tracked.waiting.pop();
    this.queue.add(key);
  }

  private async write(key: Key): Promise<void> {
    const { namespace } = splitKey(key);
    const waiting = this.triggers.get(key)?.waiting ?? [];
    for (; waiting[0]; waiting.shift()) {
      if (performance.now() - (this.forbiddenAt.get(namespace) ?? -Infinity) < FORBIDDEN_MS) continue;
      await this.client.call('POST', pathOf(EVENTS, namespace), waiting[0]).catch((error: unknown) => {
        if (!hasCode(error, 403, 404, 409, 422)) throw error;
        if (!hasCode(error, 403)) return;
        if (!this.forbiddenAt.has(namespace))
          this.log.info(
            { namespace },
            "triggers get no Events, since the router's account may not create them",
          );
        this.forbiddenAt.set(namespace, performance.now());
      });
    }
  }
}
