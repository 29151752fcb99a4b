import { z } from 'zod';
import type { FissionFunction } from './objects.js';
import { count, flag, identityOf, mapping, metadata, optional, parseWith, type Parsed } from './schema.js';

export function isStrict(annotations: Record<string, unknown> | undefined): boolean {
  return annotations?.['fission.io/concurrency-enforcement'] === 'strict';
}

/** Fission reads 0 as "use the default". */
const setting = optional(count).transform((value) => (value === 0 ? undefined : value));

const schema = mapping({
  metadata,
  spec: optional(
    mapping({
      InvokeStrategy: optional(
        mapping({
          ExecutionStrategy: optional(
            mapping({
              ExecutorType: optional(
                z.enum(['poolmgr', 'newdeploy', 'container'], 'must be poolmgr, newdeploy or container'),
              ),
              SpecializationTimeout: optional(count),
            }),
          ),
        }),
      ),
      requestsPerPod: setting,
      concurrency: setting,
      functionTimeout: setting,
      idletimeout: setting,
      onceOnly: optional(flag),
      streaming: optional(
        mapping({ idleTimeoutSeconds: optional(count), maxDurationSeconds: optional(count) }),
      ),
    }),
  ),
});

/** Checks a Function's form and fills in Fission's defaults. */
export function parseFunction(object: unknown): Parsed<FissionFunction> {
  return parseWith(schema, object, ({ metadata, spec }) => {
    const stored = object as { metadata: object; spec?: unknown };
    const { key, namespace, name, uid, generation } = identityOf('Function', metadata, stored.spec);
    const resourceVersion = metadata.resourceVersion ?? String(generation);
    const strategy = spec?.InvokeStrategy?.ExecutionStrategy;
    const executorType = strategy?.ExecutorType ?? 'poolmgr';
    const specializationSeconds = Math.max(strategy?.SpecializationTimeout ?? 0, 120) + 10;
    const sent = {
      namespace,
      uid,
      generation,
      resourceVersion: executorVersion({ executorType, generation, resourceVersion }),
      managedFields: undefined,
    };
    // Spreading the identity in would give each function a hidden class of its own, at twice the time.
    return {
      key,
      namespace,
      name,
      uid,
      generation,
      resourceVersion,
      executorType,
      requestsPerPod: spec?.requestsPerPod ?? 1,
      concurrency: spec?.concurrency ?? 500,
      onceOnly: spec?.onceOnly ?? false,
      strict: isStrict(metadata.annotations),
      timeoutSeconds: spec?.functionTimeout ?? 60,
      coldStartSeconds: spec?.functionTimeout ?? specializationSeconds,
      specializationSeconds,
      idleSeconds: spec?.idletimeout ?? (executorType === 'container' ? 60 : 120),
      streaming: spec?.streaming && {
        idleSeconds: spec.streaming.idleTimeoutSeconds ?? 0,
        maxSeconds: spec.streaming.maxDurationSeconds ?? 0,
      },
      manifest: JSON.stringify({ ...stored, metadata: Object.assign({}, stored.metadata, sent) }),
    };
  });
}

/**
 * The resourceVersion that the executor is told. It groups poolmgr pods by that value, and a status write
 * changes the real one, which would split the pods and multiply `concurrency`.
 */
export function executorVersion(
  fn: Pick<FissionFunction, 'executorType' | 'generation' | 'resourceVersion'>,
): string {
  return fn.executorType === 'poolmgr' ? String(fn.generation) : fn.resourceVersion;
}
