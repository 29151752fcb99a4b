import type { WireRequest } from './protocols.js';

const OLDEST = { major: 1, minor: 40 };

type Node = NonNullable<WireRequest['node']>;

export function versionOf(node: Node): string {
  const version = node.user_agent_build_version?.version;
  return version ? `${version.major_number}.${version.minor_number}.${version.patch}` : 'unknown';
}

/** Why this Envoy cannot be served, if so. A client that states no version is let in. */
export function versionProblem(node: Node): string | undefined {
  const version = node.user_agent_build_version?.version;
  if (!version) return undefined;
  const lead = version.major_number - OLDEST.major || version.minor_number - OLDEST.minor;
  if (lead >= 0) return undefined;
  return `Envoy ${versionOf(node)} is too old: this control plane needs Envoy ${OLDEST.major}.${OLDEST.minor} or later`;
}
