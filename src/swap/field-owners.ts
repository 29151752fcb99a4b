export interface FieldSet {
  [field: string]: FieldSet | undefined;
}

/** An entry of `metadata.managedFields`. */
export interface FieldOwner {
  manager: string;
  operation: 'Apply' | 'Update';
  fieldsV1?: FieldSet;
}

export const FIELD_MANAGER = 'fission-envoy';

function union(one: FieldSet = {}, other: FieldSet = {}): FieldSet {
  const fields = Object.keys({ ...one, ...other });
  return Object.fromEntries(fields.map((field) => [field, union(one[field], other[field])]));
}

/**
 * Gives the fields that we wrote to whoever installed the workload by server-side apply, as Helm 4 does.
 * Otherwise its next change to the image would be refused as a conflict, even after an undo, and its
 * roll-back would leave our containers behind. Undefined if there is nothing to hand over.
 */
export function handOver(owners: FieldOwner[]): FieldOwner[] | undefined {
  const ours = owners.find(({ manager }) => manager === FIELD_MANAGER);
  const installer = owners.find(
    ({ operation, fieldsV1 }) => operation === 'Apply' && fieldsV1?.['f:spec']?.['f:selector'],
  );
  if (!ours || !installer) return undefined;
  return owners
    .filter((owner) => owner !== ours)
    .map((owner) =>
      owner === installer ? { ...owner, fieldsV1: union(owner.fieldsV1, ours.fieldsV1) } : owner,
    );
}
