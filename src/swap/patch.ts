/** The swap and its inverse, on a pod template. */
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { UserError } from '../lib/errors.js';
import {
  BOOTSTRAP_VOLUME,
  controlPlaneFields,
  initContainers,
  podFields,
  PROGRAM,
  type Images,
  type PodSettings,
} from './containers.js';
import {
  changeExtras,
  extrasSchema,
  flagsOf,
  itemsOf,
  type Extras,
  type ExtrasChange,
  type Item,
  type Items,
} from './extras.js';
import { probeAfterUndo } from './probes.js';
import { comparable } from './quantities.js';
import {
  routerContainer,
  type Container,
  type PodSpec,
  type PodTemplate,
  type Probe,
  type Resources,
} from './workload.js';

/**
 * The annotation that records what a swap changed, so that it can be undone. It is on the pod template rather than
 * the workload, so that `kubectl rollout undo` brings back the record that belongs to the template.
 */
export const RECORD = 'fission-envoy.io/swap';

/** The annotation that lists the swap's flags for the admission policy, which cannot parse the record. */
export const FLAGS = 'fission-envoy.io/swap-flags';

/** The workload's annotation that tells the admission policies which flags `post-render` drops on purpose. */
export const TAKEN_BACK = 'fission-envoy.io/swap-flags-taken-back';

const changesSchema = z.record(
  z.string(),
  z.object({ from: z.unknown().optional(), to: z.unknown().optional() }),
);
const itemSchema = z.looseObject({ name: z.string() });
/** `to` is an item that the swap added, and `from` is the item of the same name that it replaced. */
const itemChangesSchema = z.array(z.object({ from: itemSchema.optional(), to: itemSchema }));
const recordSchema = z.object({
  container: changesSchema,
  pod: changesSchema,
  added: z.array(itemSchema),
  // Version 1 of the record has none of the fields below.
  items: z.record(z.string(), itemChangesSchema).default({}),
  extras: extrasSchema.prefault({}),
  tls: z.object({ port: z.number(), serviceType: z.string() }).optional(),
  isAddressHidden: z.boolean().optional(),
});
type FieldChanges = z.infer<typeof changesSchema>;
type SwapRecord = z.infer<typeof recordSchema>;
type Fields = Record<string, unknown>;

/** What a swapped template needs of the objects around it. */
export type Swapped = Pick<SwapRecord, 'extras' | 'tls' | 'isAddressHidden'>;

export interface Patched {
  template: PodTemplate;
  /** Messages for the user about later edits to the fields that the swap set. */
  notes: string[];
  /** This field is absent after an undo. */
  swapped?: Swapped;
}

export type Patch = (template: PodTemplate) => Patched;

const SERVER_DEFAULTS = ['imagePullPolicy', 'terminationMessagePath', 'terminationMessagePolicy'];

function differs(field: string, one: unknown, other: unknown): boolean {
  return field === 'resources'
    ? !isDeepStrictEqual(comparable(one as Resources), comparable(other as Resources))
    : !isDeepStrictEqual(one, other);
}

function assign(target: Fields, field: string, value: unknown): void {
  if (value === undefined) Reflect.deleteProperty(target, field);
  else target[field] = value;
}

function change(target: Fields, fields: Fields): FieldChanges {
  const changes: FieldChanges = {};
  for (const [field, to] of Object.entries(fields)) {
    if (differs(field, target[field], to)) changes[field] = { from: target[field], to };
    assign(target, field, to);
  }
  return changes;
}

/** A field that has been edited since keeps its new value, unless it is `forced`. */
function revert(target: Fields, changes: FieldChanges, forced: string[], notes: string[]): void {
  for (const [field, { from, to }] of Object.entries(changes)) {
    const now = target[field];
    const edited = differs(field, now, to);
    const reverts = !edited || forced.includes(field);
    if (reverts) assign(target, field, from);
    if (edited && differs(field, now, from))
      notes.push(`${reverts ? 'Dropped' : 'Kept'} an edit to ${field}: ${JSON.stringify(now)}`);
  }
}

function revertProbes(router: Container, changes: FieldChanges): void {
  for (const field of ['startupProbe', 'readinessProbe', 'livenessProbe']) {
    const { from, to } = (changes[field] ?? {}) as Record<string, Probe | undefined>;
    assign(router, field, probeAfterUndo(router[field] as Probe | undefined, from, to));
  }
}

function editsTo(container: Container, written: Fields): string[] {
  return Object.entries(container)
    .filter(([field, now]) => !SERVER_DEFAULTS.includes(field) && differs(field, now, written[field]))
    .map(([field, now]) => `Dropped an edit to ${field} of ${container.name}: ${JSON.stringify(now)}`);
}

function readRecord(text: string): SwapRecord {
  try {
    return recordSchema.parse(JSON.parse(text));
  } catch (cause) {
    throw new UserError(
      `The pod template's annotation ${RECORD} is damaged, so the original is unknown. ` +
        'Go back to a swapped revision with `helm rollback` or `kubectl rollout undo`.',
      { cause },
    );
  }
}

/** Returns undefined if the template has no record of a swap. */
export function recordOf({ metadata }: PodTemplate): SwapRecord | undefined {
  const text = metadata.annotations?.[RECORD];
  return text === undefined ? undefined : readRecord(text);
}

export const runsControlPlane = ({ spec }: { spec: PodSpec }): boolean =>
  routerContainer(spec).command?.[0] === PROGRAM;

const unlessEmpty = <T extends object>(value: T): T | undefined =>
  Object.keys(value).length > 0 ? value : undefined;

const holderOf = (pod: PodSpec, list: string): Fields => (list === 'volumes' ? pod : routerContainer(pod));

function addItems(pod: PodSpec, items: Items): SwapRecord['items'] {
  const changes: SwapRecord['items'] = {};
  for (const [list, added] of Object.entries(items)) {
    for (const to of added) {
      const present = (holderOf(pod, list)[list] ??= []) as Item[];
      const at = present.findIndex(({ name }) => name === to.name);
      (changes[list] ??= []).push({ from: present[at], to });
      present[at < 0 ? present.length : at] = to;
    }
  }
  return changes;
}

/** A variable that has been edited since keeps its new value. */
function removeItems(pod: PodSpec, changes: SwapRecord['items']): void {
  for (const [list, added] of Object.entries(changes)) {
    const holder = holderOf(pod, list);
    const left = ((holder[list] ?? []) as Item[]).flatMap((item) => {
      const own = added.find(({ to }) => to.name === item.name && to.value === item.value);
      return own ? (own.from ?? []) : item;
    });
    assign(holder, list, unlessEmpty(left));
  }
}

/** Takes back only what the swap did, so replicas, env and all else stay as they are now. */
export function undo(swapped: PodTemplate): Patched {
  const template = structuredClone(swapped);
  const { metadata, spec: pod } = template;
  const router = routerContainer(pod);
  const record = recordOf(swapped);
  if (!record) {
    if (!runsControlPlane(swapped)) return { template, notes: [] };
    throw new UserError(`The router is swapped, but its pod template has lost the annotation ${RECORD}.`);
  }

  const notes: string[] = [];
  revertProbes(router, record.container);
  // The image and the command work only as a pair, so both are reverted even if edited. If Helm has already put back
  // Fission's pair, that is newer than the recorded one and stays.
  revert(router, record.container, runsControlPlane(swapped) ? ['image', 'command'] : [], notes);
  revert(pod, record.pod, [], notes);
  removeItems(pod, record.items);
  const others: Container[] = [];
  for (const container of pod.initContainers ?? []) {
    const written = record.added.find(({ name }) => name === container.name);
    if (written) notes.push(...editsTo(container, written));
    else others.push(container);
  }
  assign(pod, 'initContainers', unlessEmpty(others));
  assign(pod, 'volumes', unlessEmpty(pod.volumes?.filter(({ name }) => name !== BOOTSTRAP_VOLUME) ?? []));
  const annotations = Object.entries(metadata.annotations ?? {}).filter(
    ([name]) => ![RECORD, FLAGS].includes(name),
  );
  assign(metadata, 'annotations', unlessEmpty(Object.fromEntries(annotations)));
  return { template, notes };
}

function assertNamesFree(pod: PodSpec, added: Container[]): void {
  const clash =
    [...pod.containers, ...(pod.initContainers ?? [])].find(({ name }) =>
      added.some((container) => container.name === name),
    ) ?? pod.volumes?.find(({ name }) => name === BOOTSTRAP_VOLUME);
  if (clash) throw new UserError(`The pod already has a container or volume named ${clash.name}.`);
}

/**
 * Undoes any earlier swap first, so that it also upgrades a template that is already swapped.
 * `readSettings` is given the pod with its new variables. `saved` are the flags to start from if the template has none.
 */
export function swap(
  current: PodTemplate,
  images: Images,
  readSettings: (pod: PodSpec) => PodSettings,
  asked: ExtrasChange = {},
  saved: Extras = extrasSchema.parse({}),
): Patched {
  const { template, notes } = undo(current);
  const { metadata, spec: pod } = template;
  const router = routerContainer(pod);
  const before = current.metadata.annotations?.[RECORD];
  const extras = changeExtras(recordOf(current)?.extras ?? saved, asked);
  const items = addItems(pod, itemsOf(extras, pod));
  const settings = readSettings(pod);
  const added = initContainers(pod, images, settings);
  assertNamesFree(pod, added);
  const record: SwapRecord = {
    container: change(router, controlPlaneFields(router, images, settings)),
    pod: change(pod, podFields(pod, settings)),
    added,
    items,
    extras,
    tls: settings.tlsPort
      ? { port: settings.tlsPort, serviceType: extras.tlsServiceType ?? 'ClusterIP' }
      : undefined,
    isAddressHidden: settings.isAddressHidden || undefined,
  };
  pod.initContainers = [...(pod.initContainers ?? []), ...added];
  pod.volumes = [...(pod.volumes ?? []), { name: BOOTSTRAP_VOLUME, emptyDir: {} }];
  // A record that differs only in the order of its keys keeps its old text, since a new text would restart the pods.
  const now = JSON.stringify(record);
  const same = before !== undefined && isDeepStrictEqual(JSON.parse(before), JSON.parse(now));
  const flags = flagsOf(extras).join(' ');
  metadata.annotations = {
    ...metadata.annotations,
    [RECORD]: same ? before : now,
    ...(flags && { [FLAGS]: flags }),
  };
  return { template, notes, swapped: record };
}

/** Puts back a template that the workload had before, swapped or not. */
export function restore(template: PodTemplate): Patched {
  return { template, notes: [], swapped: runsControlPlane(template) ? recordOf(template) : undefined };
}
