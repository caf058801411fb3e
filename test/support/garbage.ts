/** Generators of bad input, for the parsers' property tests. */
import fc from "fast-check";

export const pieces = (...parts: string[]) =>
  fc.array(fc.constantFrom(...parts), { maxLength: 8 }).map((list) => list.join(""));

export const odd = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom("", "\0", "\ud800", "__proto__", "%s%n", -1, 1e308),
);

/** JSON with a piece cut out or put in. */
export const damaged = (value: fc.Arbitrary<unknown>) =>
  fc.tuple(value, fc.nat(), fc.nat(3), pieces('"', "\\", "{", "]", ",", "\0")).map(([json, place, cut, added]) => {
    const text = JSON.stringify(json);
    return text.slice(0, place % text.length) + added + text.slice((place % text.length) + cut);
  });

/** What a slip in the code sounds like, as opposed to a refusal. */
export const SLIP = /TypeError|is not a function|is not an object|attempt to|stack traceback|\.lua:\d+|E5108/;
