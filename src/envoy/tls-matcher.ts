/** Chooses a filter chain of the TLS port, first by the connection's peer and then by the name that its client sends. */
import type { CidrRange } from '../generated/envoy/config/core/v3/CidrRange.js';
import type { FilterChain } from '../generated/envoy/config/listener/v3/FilterChain.js';
import type { FilterChainMatch } from '../generated/envoy/config/listener/v3/FilterChainMatch.js';
import type {
  _xds_type_matcher_v3_Matcher_MatcherList_Predicate as Predicate,
  _xds_type_matcher_v3_Matcher_OnMatch as OnMatch,
  Matcher,
} from '../generated/xds/type/matcher/v3/Matcher.js';
import { quote } from '../routing/expression.js';
import { certificatesByHost, type Certificate } from './certificate-choice.js';
import { extension } from './values.js';

const INPUTS = 'envoy.extensions.matching.common_inputs.network.v3';
/** The TLS inspector gives the name in lower case. */
const SERVER_NAME = extension('sni', `${INPUTS}.ServerNameInput`, {});

export const chainName = ({ name }: Certificate, peerGroup: number): string => `${name}/${peerGroup}`;

/** Envoy rejects a matcher that is empty. */
function firstOf(cases: [Predicate, OnMatch][], otherwise: OnMatch | undefined): OnMatch | undefined {
  if (cases.length === 0) return otherwise;
  const matchers = cases.map(([predicate, on_match]) => ({ predicate, on_match }));
  return { matcher: { matcher_list: { matchers }, on_no_match: otherwise } };
}

function byServerName(byHost: Map<string, Certificate>, fallback: Certificate, peerGroup: number): OnMatch {
  const chainOf = (certificate: Certificate): OnMatch => ({
    action: extension('chain', 'google.protobuf.StringValue', { value: chainName(certificate, peerGroup) }),
  });
  const exact: [string, OnMatch][] = [];
  const wildcards: [Predicate, OnMatch][] = [];
  for (const [host, certificate] of byHost) {
    if (!host.startsWith('*')) exact.push([host, chainOf(certificate)]);
    else {
      const value_match = { safe_regex: { google_re2: {}, regex: `[^.]+${quote(host.slice(1))}` } };
      wildcards.push([{ single_predicate: { input: SERVER_NAME, value_match } }, chainOf(certificate)]);
    }
  }
  const on_no_match = firstOf(wildcards, chainOf(fallback)) ?? {};
  if (exact.length === 0) return on_no_match;
  const exact_match_map = { map: Object.fromEntries(exact) };
  return { matcher: { matcher_tree: { input: SERVER_NAME, exact_match_map }, on_no_match } };
}

/** A listener with a matcher ignores its chains' own matches, so the matcher must say what they say. */
function peerPredicate(match: FilterChainMatch): Predicate {
  const within = (
    input: 'DirectSourceIPInput' | 'SourceIPInput',
    cidr_ranges: CidrRange[] = [],
  ): Predicate[] => {
    const type = 'envoy.extensions.matching.input_matchers.ip.v3.Ip';
    const custom_match = extension('ranges', type, { cidr_ranges, stat_prefix: 'peers' });
    const single_predicate = { input: extension(input, `${INPUTS}.${input}`, {}), custom_match };
    return cidr_ranges.length > 0 ? [{ single_predicate }] : [];
  };
  const predicate = [
    ...within('DirectSourceIPInput', match.direct_source_prefix_ranges),
    ...within('SourceIPInput', match.source_prefix_ranges),
  ];
  return predicate.length > 1 ? { and_matcher: { predicate } } : { ...predicate[0] };
}

/** `groups` are the plain listener's chains, one for each group of peers. The last is for all other peers. */
export function chainMatcher(certificates: [Certificate, ...Certificate[]], groups: FilterChain[]): Matcher {
  const byHost = certificatesByHost(certificates);
  const choices = groups.map((_, group) => byServerName(byHost, certificates[0], group));
  const byPeer = groups.flatMap(({ filter_chain_match: match }, group): [Predicate, OnMatch][] =>
    match ? [[peerPredicate(match), choices[group] ?? {}]] : [],
  );
  return { on_no_match: firstOf(byPeer, choices.at(-1)) };
}
