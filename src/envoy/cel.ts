/**
 * Pieces of CEL that tell why a request has ended. Envoy compiles each expression anew for every filter chain, and its
 * CEL has no variables. So a part that is written twice takes its memory twice, for each certificate.
 */
import { METADATA } from '../contract/metadata.js';

const DETAILS = 'response.code_details';
const KEPT = `('${METADATA.lingering}' in metadata.filter_metadata ? metadata.filter_metadata['${METADATA.lingering}'].details : ${DETAILS})`;

/** A condition and a value, both in CEL. */
export type Case = [condition: string, value: string];

/** The value of the first case whose condition holds. Each case nests the rest, and Envoy's parser allows 32 levels. */
export const firstCase = (cases: Case[], otherwise = "''"): string =>
  cases.map(([condition, value]) => `${condition} ? ${value} : `).join('') + otherwise;

/** Holds if Envoy's details of the reply begin with one of these. */
export const because = (...starts: string[]): string =>
  `(${starts.map((start) => `${DETAILS}.startsWith('${start}')`).join(' || ')})`;

/**
 * Rewrites CEL for use in a log or a counter. If a client leaves while envoy/linger.lua holds the end of its answer, Envoy
 * overwrites the details that say why the answer was given. So that script keeps a copy.
 */
export const withKeptDetails = (cel: string): string => cel.replaceAll(DETAILS, KEPT);
