/** Wires the recorder together: Envoy's copies go through a queue into a store. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Server } from '@grpc/grpc-js';
import type { ControlPlane, ControlPlaneSettings } from '../control-plane/control-plane.js';
import { MemoryStore } from '../recorder/memory-store.js';
import { Receiver } from '../recorder/receiver.js';
import type { RecordStore } from '../recorder/record.js';
import { WriteQueue, type RecordCounts } from '../recorder/write-queue.js';
import type { Changes } from '../sources/source.js';
import type { Logger } from '../telemetry/logger.js';
import type { Environment } from './settings/environment.js';
import {
  NAME_A_REDIS,
  readBufferBytes,
  readRedisUrl,
  readRetentionMs,
  readSecretHeaders,
} from './settings/recorder.js';

const LAST_WRITES_MS = 2000;

export interface Recording {
  /** Both are absent when records have nowhere to go. */
  store?: RecordStore;
  counts?: RecordCounts;
  services: { addTo(server: Server): void }[];
  /** To be called once the route table has these changes. */
  applied(changes: Changes): void;
  stop(): Promise<void>;
}

function notRecording(log: Logger): Recording {
  return {
    services: [],
    applied({ recorders }) {
      for (const [key, recorder] of recorders)
        if (recorder?.enabled) log.warn(`Recorder ${key} has no effect without Redis. ${NAME_A_REDIS}.`);
    },
    stop: () => Promise.resolve(),
  };
}

async function openStore(url: URL | undefined, log: Logger): Promise<RecordStore> {
  if (!url) return new MemoryStore();
  const store = new (await import('../recorder/redis-store.js')).RedisStore(url, log);
  store.maintain();
  return store;
}

export async function startRecording(
  env: Environment,
  plane: ControlPlane,
  settings: ControlPlaneSettings,
  log: Logger,
): Promise<Recording> {
  if (!settings.dataPlane.recording) return notRecording(log);
  const store = await openStore(readRedisUrl(env), log);
  const queue = new WriteQueue(store, readBufferBytes(env), log);
  const receiver = new Receiver(plane.table.recorders, queue, {
    secretHeaders: readSecretHeaders(env),
    retentionMs: readRetentionMs(env),
  });
  return {
    store,
    counts: queue.counts,
    services: [receiver],
    applied: () => receiver.open(),
    async stop() {
      receiver.close();
      await Promise.race([queue.emptied(), sleep(LAST_WRITES_MS, undefined, { ref: false })]);
      store.close();
    },
  };
}
