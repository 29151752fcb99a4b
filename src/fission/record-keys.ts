/** The keys in Redis that no Recorder's list may take. */

export const OWN_KEY_PREFIX = 'fission-envoy:';

export function isRecordId(text: string): boolean {
  return /^REQ[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(text);
}
