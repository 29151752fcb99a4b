import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  clientBytes,
  HELD_REQUEST_BYTES,
  memoryBudget,
  RATE_LIMIT_KEY_BYTES,
} from '../../src/envoy/memory.js';
import { Environment } from '../../src/settings/environment.js';
import { readMemoryBudget } from '../../src/settings/memory.js';
import { heapMibBesideNode } from '../../src/settings/process.js';

const KIB = 1024;
const MIB = KIB * KIB;
const HEAPS = [32, 64, 192, 512, 2048, 16_384].map((mib) => mib * MIB);

test('the budgets together fit below the level at which every request is refused', () => {
  for (const heap of HEAPS) {
    const { heldRequests, rateLimitKeys, shedding } = memoryBudget(heap);
    assert.ok(heldRequests * HELD_REQUEST_BYTES + rateLimitKeys * RATE_LIMIT_KEY_BYTES < shedding.refuseAll);
  }
});

test('the steps of shedding come in order, within the heap', () => {
  for (const heap of HEAPS) {
    const { shedLargest, shortestTimers, oneEach, goAway, refuseAll, acceptPaused, lastResort } =
      memoryBudget(heap).shedding;
    const levels = [0, shedLargest, shortestTimers, oneEach, goAway, refuseAll, acceptPaused, lastResort];
    assert.ok(levels.slice(1).every((level, before) => levels[before] < level));
    assert.ok(lastResort <= heap);
  }
});

test('no budget shrinks when workers are added', () => {
  const withWorkers = (count) => readMemoryBudget(new Environment({ FISSION_ENVOY_WORKERS: count }));
  assert.deepEqual(withWorkers('8'), withWorkers('1'));
});

test("the buffers for a retry and for sniffing grow with the heap, and a connection's does not", () => {
  const inKib = (name) => HEAPS.map((heap) => Math.round(memoryBudget(heap)[name] / KIB));
  assert.deepEqual(inKib('retryBytes'), [32, 32, 34, 205, 1024, 1024]);
  assert.deepEqual(inKib('sniffedBytes'), [15, 15, 17, 188, 256, 256]);
  for (const heap of HEAPS) assert.equal(clientBytes(memoryBudget(heap)), 16 * KIB);
});

test("an Envoy that shares Node's container gets a heap that fits its limit", () => {
  assert.deepEqual([0, 512 * MIB, 2 ** 40].map(heapMibBesideNode), [undefined, '264', undefined]);
});
