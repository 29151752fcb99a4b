/** A router whose overload manager reads from a file how much memory is in use. Admission still sees the real heap. */
import fs from 'node:fs';
import path from 'node:path';
import { memoryBudget } from '../../src/envoy/memory.js';
import { startRouter } from './router.js';
import { scratchFolder } from './scratch.js';

const INJECTED = 'envoy.extensions.resource_monitors.injected_resource.v3.InjectedResourceConfig';

/** The levels of shedding that such a router has. */
export const LEVELS = memoryBudget(2 ** 31).shedding;

/** `options` are those of `startRouter`. The router's `pretend` sets the bytes in use. */
export async function startWithPretendedHeap(t, options) {
  const filename = path.join(scratchFolder(t), 'pressure');
  let fullBytes;
  function pretend(bytes) {
    fs.writeFileSync(`${filename}.new`, String(bytes / fullBytes));
    fs.renameSync(`${filename}.new`, filename);
  }
  const router = await startRouter({
    ...options,
    separateEnvoy({ overload_manager: { resource_monitors: monitors } }) {
      const heap = monitors.find(({ name }) => name.endsWith('fixed_heap'));
      fullBytes = Number(heap.typed_config.max_heap_size_bytes);
      heap.typed_config = { '@type': `type.googleapis.com/${INJECTED}`, filename };
      pretend(0);
    },
  });
  t.after(() => router.stop());
  return Object.assign(router, { pretend });
}
