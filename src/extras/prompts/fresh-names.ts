// Finds the names in prompts that each run makes anew, such as a temporary folder or a session id. Unmasked, each run
// would be a version of its own. A name is fresh if it is in one run alone, and another run has its own in that place.

import { ensure } from "../../core/collections.js";

const TEMPORARY_FOLDER = String.raw`\[agentdiff:temp\]|(?<![\w.-])(?:/private)?(?:(?:/var)?/tmp|/var/folders)|\\(?:Local|Windows)\\+Temp`;
const TEMPORARY_PATH = String.raw`(${TEMPORARY_FOLDER})([/\\][\w./\\-]*)`;
/** An id is a UUID, or so long a mix of letters and digits that nobody typed it. */
const ID = String.raw`(?<![a-z\d])(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=[a-z]*\d)(?=\d*[a-z])(?:[\da-f]{12,}|[a-z\d]{16,}))(?![a-z\d])`;
const CANDIDATES = new RegExp(`${TEMPORARY_PATH}|${ID}`, "gi");
/** `mkdtemp` adds six characters or more, and other programs count. */
const MAY_BE_MADE_UP = /[\w-]{6}|\d/;
const PLACE_LENGTH = 30;

type Visit = (name: string, place: string, mask: string) => string;

/** Takes the prompts of each run, and returns a function that masks the fresh names in any of them. */
export function freshNameMasker(runs: readonly (readonly string[])[]): (text: string) => string {
  const [runsByName, found] = [new Map<string, Set<number>>(), new Map<string, Set<string>>()];
  runs.forEach((texts, run) => {
    for (const text of texts)
      mapCandidates(text, (name, place) => {
        ensure(runsByName, name, () => new Set()).add(run);
        ensure(found, place, () => new Set()).add(name);
        return name;
      });
  });
  const isSingle = (name: string): boolean => runsByName.get(name)?.size === 1;
  const fresh = new Set<string>();
  for (const names of found.values()) {
    const single = [...names].filter(isSingle);
    if (new Set(single.flatMap((name) => [...runsByName.get(name)!])).size > 1)
      for (const name of single) fresh.add(name);
  }
  return (text) => (fresh.size ? mapCandidates(text, (name, _, mask) => (fresh.has(name) ? mask : name)) : text);
}

/** The place of an id is the word before it. That of a name in a temporary path is its depth there. */
function mapCandidates(text: string, visit: Visit): string {
  let end = 0;
  return text.replace(CANDIDATES, (match: string, folder: string | undefined, rest: string, at: number) => {
    const before = text.slice(Math.max(end, at - PLACE_LENGTH), at);
    end = at + match.length;
    if (folder === undefined) return visit(match, `after ${/\w*\W*$/.exec(before)![0]}`, "[id]");
    let depth = 0;
    const mapName = (name: string): string => {
      depth++;
      return MAY_BE_MADE_UP.test(name) ? visit(name, `depth ${depth}`, "[temporary]") : name;
    };
    return folder + rest.replace(/[\w-]+/g, mapName);
  });
}
