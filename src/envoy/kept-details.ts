import { METADATA } from '../contract/metadata.js';

const DETAILS = 'response.code_details';
const KEPT = `('${METADATA.lingering}' in metadata.filter_metadata ? metadata.filter_metadata['${METADATA.lingering}'].details : ${DETAILS})`;

/**
 * Rewrites CEL for use in a log or a counter. If a client leaves while envoy/linger.lua holds the end of its answer, Envoy
 * overwrites the details that say why the answer was given. So that script keeps a copy.
 */
export const withKeptDetails = (cel: string): string => cel.replaceAll(DETAILS, KEPT);
