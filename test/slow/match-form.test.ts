import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { RE2JS } from 're2js';
import { matchForm, matchFormRegex } from '../../src/envoy/match-form.js';
import { shortOrLong } from '../support/soak.js';

const ATOMS = String.raw`a A k 2 E 9 é É 😀 / ; % \? \# \. . . [^/] [^/] [^a] [a-é] [%;] [^é/] \w \W \d \S \pL \PL \p{Greek}
  \x{e9} \Qa%\E [[:upper:]] ^ $`;
const CHARACTERS = [...'aAkK\u212a2E9éÉλ😀//;%?#. _\t\x7f'];

const { expression } = fc.letrec((tie) => ({
  operand: fc.oneof(
    { maxDepth: 2 },
    { weight: 4, arbitrary: fc.constantFrom(...ATOMS.split(/\s+/)) },
    fc
      .tuple(fc.constantFrom('(', '(', '(?:', '(?i:', '(?s:', '((?i)', '(?U:', '(?-i:'), tie('expression'))
      .map(([open, inner]) => `${open}${inner})`),
  ),
  sequence: fc
    .array(fc.tuple(tie('operand'), fc.constantFrom('', '', '*', '+', '?', '+?', '{2}', '{0,2}')), {
      maxLength: 3,
    })
    .map((pieces) => pieces.flat().join('')),
  expression: fc.array(tie('sequence'), { minLength: 1, maxLength: 2 }).map((choices) => choices.join('|')),
}));

/** The whole match and each group, or nothing. */
function groups(compiled, text) {
  const matcher = compiled.matcher(text);
  return matcher.matches() && Array.from({ length: matcher.groupCount() + 1 }, (_, at) => matcher.group(at));
}

function assertAgrees(regex, texts) {
  const [original, translated] = [RE2JS.compile(regex), RE2JS.compile(matchFormRegex(regex))];
  return texts.filter((text) => {
    const expected = groups(original, text);
    assert.deepEqual(
      groups(translated, matchForm(text)),
      expected && expected.map((group) => group && matchForm(group)),
      `${regex} on ${JSON.stringify(text)}`,
    );
    return expected && text !== '';
  }).length;
}

const texts = fc.array(fc.stringOf(fc.constantFrom(...CHARACTERS), { maxLength: 4 }), {
  minLength: 60,
  maxLength: 60,
});

test('an expression matches the match form of just the texts that it matched, with the same groups', () => {
  let matches = 0;
  const property = fc.property(expression, texts, (regex, some) => {
    matches += assertAgrees(`^(?:${regex})$`, [...CHARACTERS, ...some]);
  });
  fc.assert(property, { seed: 20_260_101, numRuns: shortOrLong(300, 1500), endOnFailure: true });
  assert.ok(matches > 1000, `only ${matches} texts matched`);
});

test('a repeat that runs up to a slash or the end takes whole characters', () => {
  const all = CHARACTERS.flatMap((first) =>
    CHARACTERS.flatMap((second) => [first + second, `${first}${second}/`]),
  );
  for (const regex of [
    '^(.*)(.+)$',
    '^([^/]+)([^/]+)/$',
    '^(.+)/?(.*)$',
    '^(.+)/{0,1}(;*)$',
    '^(?:(.+)/|(.*))$',
    '^(?U)(.+)(/|)(.+)$',
  ])
    assert.ok(assertAgrees(regex, all) > 0, regex);
});

test('a word boundary is where it was', () => {
  const all = CHARACTERS.flatMap((first) => CHARACTERS.map((second) => first + second));
  for (const regex of [
    String.raw`^.\b.$`,
    String.raw`^.\B.$`,
    String.raw`^(.*)\b(.+)$`,
    String.raw`^(.*?)\B(.*)$`,
  ])
    assert.ok(assertAgrees(regex, all) > 0, regex);
});

test('the match form is printable ASCII, and differs for different texts', () => {
  assert.equal(matchForm('/café 😀?%E9;'), '/caf%E9;%20;%1F600;%3F;%25;E9;');
});
