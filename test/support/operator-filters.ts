/** The file in which an operator lists filters. */
import fs from 'node:fs';
import path from 'node:path';
import { scratchFolder } from './scratch.js';

export const TYPES = 'type.googleapis.com/envoy.extensions.filters.http';

export function envWith(t, yaml) {
  const file = path.join(scratchFolder(t), 'filters.yaml');
  fs.writeFileSync(file, yaml);
  return { FISSION_ENVOY_FILTERS_FILE: file };
}
