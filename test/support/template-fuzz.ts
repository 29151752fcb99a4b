import fc from 'fast-check';

const COMMON = String.raw`a b A é 😀 / . * + ? | (a) (a|) (?:b|ab) (?P<n>a*) (?<m>b)? [ab] [^/] \w {2} {0,2}`;
const ODD = String.raw`( ) (?: (?i) (?i: (?s) (?U) (?-i) (?m) (? (?= (?P<n> [ ] [^ - [:alpha:] [: :] ^ $ \ \Q \E \b \z
  \A \d \pL \PN \p{Greek} \p{^Lu} \x41 \x{e9} \x \0 \12 \8 \C \Z \_ \( \] \é { } {,} {01} {1001} , : % "`;

/** Regular expressions, many of them broken. */
export const expressions = fc
  .array(fc.oneof(...[COMMON, COMMON, ODD].map((tokens) => fc.constantFrom(...tokens.split(/\s+/)))), {
    maxLength: 7,
  })
  .map((tokens) => tokens.join(''));
