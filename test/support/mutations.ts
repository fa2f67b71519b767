// Seeded damage to a file: to its bytes, or to its structure. `next` gives numbers in [0, 1).
import { randomSource } from "../../src/core/statistics/random.js";

export const pick = (items, next) => items[Math.floor(next() * items.length)];

const SPLICES = [
  "\0",
  "\ufeff",
  "\r",
  "\n",
  '"',
  "\\",
  ",",
  "{",
  "}",
  "[",
  "]",
  ":",
  "#",
  "-",
  "e999",
  "\\ud800",
  "*a",
  "&a ",
];

export function mutateBytes(original, next) {
  let bytes = Buffer.from(original);
  do {
    const at = Math.floor(next() * bytes.length);
    const end = at + Math.ceil(next() ** 4 * 300);
    const spliced = (middle, from) => Buffer.concat([bytes.subarray(0, at), Buffer.from(middle), bytes.subarray(from)]);
    bytes = pick(
      [
        () => spliced([bytes[at] ^ (1 << Math.floor(next() * 8))], at + 1),
        () => spliced([Math.floor(next() * 256)], at + 1),
        () => spliced(pick(SPLICES, next), at),
        () => spliced([], end),
        () => spliced(bytes.subarray(at, end), at),
        () => bytes.subarray(0, at),
      ],
      next,
    )();
  } while (next() < 0.3);
  return bytes;
}

/** What `JSON.stringify` cannot write travels as a mark. */
const RAW = {
  "@infinite": "1e999",
  "@long": "123456789012345678901234567890",
  "@deep-list": `${"[".repeat(20_000)}${"]".repeat(20_000)}`,
  "@deep-object": `${'{"a":'.repeat(20_000)}1${"}".repeat(20_000)}`,
  "@near-limit": `${"[".repeat(198)}${"]".repeat(198)}`,
};
const WORDS = [
  "",
  " ",
  "x",
  "0",
  "-1",
  "__proto__",
  "constructor",
  "toString",
  "\ud800",
  "{",
  "[]",
  "null",
  "(",
  "é".repeat(3000),
];
const NUMBERS = [0, -1, 0.5, 7, 1e6, 2 ** 32, 2 ** 53 - 1, 1e308];
const SHAPES = [
  "[]",
  "{}",
  "[null]",
  "[[]]",
  "[{}]",
  '{"type":3}',
  '{"toString":1}',
  '{"length":1e9}',
  '{"__proto__":{"a":1}}',
];
const KEYS = ["__proto__", "constructor", "toJSON", "toString", "valueOf", "length", ""];

const oddValue = (next) =>
  pick(
    [
      () => pick([null, null, true, false], next),
      () => pick(WORDS, next),
      () => pick(NUMBERS, next),
      () => JSON.parse(pick(SHAPES, next)),
      () => pick(Object.keys(RAW), next),
    ],
    next,
  )();

const isNode = (value) => typeof value === "object" && value !== null;
const put = (node, key, value) =>
  Object.defineProperty(node, key, { value, enumerable: true, writable: true, configurable: true });

function placesIn(node, places = []) {
  for (const key of Object.keys(node)) {
    places.push([node, key]);
    if (isNode(node[key])) placesIn(node[key], places);
  }
  return places;
}

function parsed(text) {
  // What is too deep to walk stays text.
  if (typeof text === "string" && /\]{500}|\}{500}/.test(text)) return undefined;
  try {
    return typeof text === "string" && /^[[{]/.test(text) ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

const DAMAGES = [
  ({ node, key, next }) => put(node, key, oddValue(next)),
  ({ node, key, next }) => put(node, key, oddValue(next)),
  ({ node, key }) => (Array.isArray(node) ? node.splice(key, 1) : delete node[key]),
  ({ node, key, value, next }) =>
    Array.isArray(node)
      ? node.splice(key, 0, structuredClone(value))
      : put(node, pick(KEYS, next), structuredClone(value)),
  ({ node, key, value, next }) => put(node, key, pick([[value], { value }, JSON.stringify(value)], next)),
  ({ node, key, other }) => put(node, key, structuredClone(other)),
  ({ node, key, next }) => put(node, key, structuredClone(node[pick(Object.keys(node), next)])),
  ({ node, key, value }) => (Array.isArray(node) ? node.reverse() : delete put(node, `${key}_`, value)[key]),
];

/** Changes `root` in place. Where it strikes depends only on the shape, so two files that differ in a value get the same damage. */
export function mutateTree(root, next) {
  do {
    const places = placesIn(root);
    if (!places.length) break;
    // The first few places are near the top, where a file's frame is.
    const [node, key] = pick(next() < 0.2 ? places.slice(0, 30) : places, next);
    const [inner, [otherNode, otherKey]] = [parsed(node[key]), pick(places, next)];
    const [damage, other, seed] = [pick(DAMAGES, next), structuredClone(otherNode[otherKey]), next() * 2 ** 32];
    // A new version of a framework changes a field wherever it stands.
    const isEverywhere = !Array.isArray(node) && next() < 0.4;
    const struck = isEverywhere ? places.filter(([, name]) => name === key).reverse() : [[node, key]];
    const isWithin = inner && next() < 0.7;
    for (const [holder] of struck) {
      const [text, same] = [isWithin && parsed(holder[key]), randomSource(seed)];
      if (text) put(holder, key, spelled(mutateTree(text, same)));
      else damage({ node: holder, key, value: holder[key], other, next: same });
    }
  } while (next() < 0.3);
  return root;
}

export const withRawValues = (text) => text.replace(/(?<!\\)"(@[a-z-]+)"/g, (mark, name) => RAW[name] ?? mark);
export const spelled = (value) => withRawValues(JSON.stringify(value));

/** JSON or JSON Lines with its structure damaged. Undefined for anything else. */
export function mutateJson(text, next) {
  const whole = parsed(text);
  if (whole) return spelled(mutateTree(whole, next));
  const items = text.split(/\n(?=\{)/).map(parsed);
  return items.every(Boolean) ? mutateTree(items, next).map(spelled).join("\n") : undefined;
}

export function mutate(bytes, next) {
  return Buffer.from((next() < 0.8 && mutateJson(bytes.toString(), next)) || mutateBytes(bytes, next));
}
