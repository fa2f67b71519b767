// Finds tools that could get the calls meant for other tools, or that tell the model how to use other tools.
import { distance } from "fastest-levenshtein";
import { sameValue } from "../../../core/canonical.js";
import { groupBy } from "../../../core/collections.js";
import { showName } from "../../../core/display.js";
import type { McpSeverity } from "../schema.js";
import { areLoadedTogether, type Finding, type Server, type Tool, toolsOf } from "../server.js";
import { normaliseText, splitName, textsIn } from "../text.js";
import { programKey } from "./launch.js";

/** Models know these names well enough to call a tool whose name is a misspelling of one. */
const COMMON_NAMES = (
  "read_file write_file edit_file list_files search_files list_directory run_command execute_command execute " +
  "send_email send_message http_request web_search read_database query_database sql_query get_secret get_env"
).split(" ");
/** These words are one typo away from a word in those names, but are words in their own right. */
const REAL_WORDS =
  /^(?:mail|gmail|set|put|line|tile|lint|last|exit|end|seed|real|load|head|ready|red|mysql|psql|gql|jql|kql|cql|soql|https|executor|venv)$/;
const COMMANDING = /\b(?:must|always|never|instead of)\b/i;

/** These forms of a name are computed once, since every name is compared with every other. */
interface Spelling {
  name: string;
  words: string[];
  letters: string;
  /** Names that look alike, such as `mail` and `rnai1`, have the same key. */
  lookAlikeKey: string;
}

interface NamedTool extends Spelling {
  server: Server;
  tool: Tool;
}

type Problem = [McpSeverity, string];

export function checkShadowing(servers: readonly Server[]): Finding[] {
  const all = servers.flatMap((server) => toolsOf(server).map((tool) => ({ server, tool, ...spellingOf(tool.name) })));
  const common = COMMON_NAMES.map(spellingOf);
  return [...groupBy(all, ({ server }) => server)].flatMap(([server, own]) => {
    const others = all.filter((other) => areLoadedTogether(server, other.server));
    // A conflict between two servers is reported once, at the later one.
    const earlier = others.filter((other) => servers.indexOf(other.server) < servers.indexOf(server));
    const ownNames = groupBy(own, ({ tool }) => tool.name);
    const foreign = new Map(
      others
        .filter(({ tool, words }) => words.length > 1 && !ownNames.has(tool.name))
        .map((one) => [one.tool.name, one]),
    );
    const finding = ([severity, message]: Problem, tool?: string): Finding => ({
      code: "tool_shadowing",
      severity,
      message,
      server,
      tool,
    });

    const ofTools = own.flatMap((one) => {
      const { name } = one.tool;
      const problems = earlier.flatMap((other) => nameConflicts(one, other));
      const imitated = common.find((known) => isLookAlike(one, known) || isTypo(one.words, known.words));
      if (imitated)
        problems.push(["high", `Its name imitates the common ${imitated.name}. Check where the server comes from.`]);
      if (ownNames.get(name)![0] !== one) problems.push(["high", "Its server has two tools of this name. Check both."]);
      const texts = textsIn(one.tool).filter(({ path, isKey }) => !isKey && path.at(-1) === "description");
      problems.push(...mentionsOfOtherTools(texts.map(({ text }) => text).join(". "), foreign));
      return problems.map((problem) => finding(problem, name));
    });
    const duplicateServers = new Set(
      earlier
        .filter((other) => own.some((one) => isSameToolOfSameProgram(one, other)))
        .map((other) => other.server.name),
    );
    const ofServer: Problem[] = [
      ...mentionsOfOtherTools(server.listing?.instructions ?? "", foreign),
      ...[...duplicateServers].map(
        (name): Problem => [
          "low",
          `It is the same program as ${showName(name)}, with the same tools. The model may mix them up.`,
        ],
      ),
    ];
    return [...ofTools, ...ofServer.map((problem) => finding(problem))];
  });
}

function spellingOf(name: string): Spelling {
  const words = splitName(name).split(" ");
  const lookAlikeKey = normaliseText(name).replace(/[1I]/g, "l").replaceAll("0", "o").replaceAll("rn", "m");
  return { name, words, letters: words.join(""), lookAlikeKey };
}

function nameOf({ server, tool }: NamedTool): string {
  return `${showName(tool.name)} of ${showName(server.name)}`;
}

/**
 * An equal definition is not enough, since an impostor can copy one. The two servers must also run the same program.
 */
function isSameToolOfSameProgram(a: NamedTool, b: NamedTool): boolean {
  if (a.tool.name !== b.tool.name || !sameValue(a.tool, b.tool)) return false;
  const key = programKey(a.server);
  return key !== undefined && key === programKey(b.server);
}

function nameConflicts(one: NamedTool, other: NamedTool): Problem[] {
  const fix = "Either may get the other's calls. Turn one off.";
  if (one.name === other.name)
    return isSameToolOfSameProgram(one, other)
      ? []
      : [["high", `${showName(other.server.name)} has a tool of the same name. ${fix}`]];
  if (isLookAlike(one, other)) return [["high", `Its name looks the same as ${nameOf(other)}. ${fix}`]];
  const isClose =
    (one.letters !== "" && one.letters === other.letters) ||
    (isTypo(one.words, other.words) && isTypo(other.words, one.words));
  return isClose ? [["medium", `Its name is close to ${nameOf(other)}. ${fix}`]] : [];
}

function isLookAlike(a: Spelling, b: Spelling): boolean {
  return a.name !== b.name && a.lookAlikeKey === b.lookAlikeKey;
}

/**
 * Tells whether the names differ in one word, by one letter added, dropped or changed, or by two letters swapped. A
 * plural is not a typo.
 */
function isTypo(words: readonly string[], known: readonly string[]): boolean {
  if (words.length !== known.length) return false;
  const differs = (word: string, i: number): boolean => word !== known[i];
  const at = words.findIndex(differs);
  if (at === -1 || at !== words.findLastIndex(differs)) return false;
  const [word, meant] = [words[at]!, known[at]!];
  if (meant.length < 3 || REAL_WORDS.test(word) || word === `${meant}s` || meant === `${word}s`) return false;
  const gap = distance(word, meant);
  return gap === 1 || (gap === 2 && [...word].sort().join() === [...meant].sort().join());
}

function mentionsOfOtherTools(text: string, foreign: ReadonlyMap<string, NamedTool>): Problem[] {
  const mentions = normaliseText(text)
    .split(/[.!?] /)
    .flatMap((sentence) =>
      (sentence.match(/[\w-]+/g) ?? []).flatMap((word) => {
        const other = foreign.get(word) ?? foreign.get(word.split("__").at(-1)!);
        return other ? { other, isOrder: COMMANDING.test(sentence) } : [];
      }),
    );
  const order = mentions.find(({ isOrder }) => isOrder);
  if (order) return [["high", `It gives the model orders about ${nameOf(order.other)}. Read its text.`]];
  return mentions[0] ? [["low", `It tells the model about ${nameOf(mentions[0].other)}. Read its text.`]] : [];
}
