// Gives each column of a data file its meaning, and refuses one that looks like an expectation but would judge nothing.

import { distance } from "fastest-levenshtein";
import { listed, showValue } from "../../../core/display.js";
import { nearestWord, UserError, type Warn } from "../../../core/errors.js";
import { expectationsSchema } from "../../../core/schemas/expectations.js";
import { scenarioSchema } from "../../../core/schemas/settings.js";
import type { Sheet } from "./sheet.js";
import { bare, type UsedColumns } from "./templates.js";

export const MARK_AS_NOTE = "If the column is only a note, put # before its name.";

const EXPECTATIONS = Object.keys(expectationsSchema.shape);
/** A data file often comes from elsewhere, so a column that happens to have one of these names must start nothing. */
const CONFIG_ONLY = ["command", "agent", "service", "setup", "teardown", "cases"];
const TASK_KEYS = ["input", "turns", "user", "env"];
const NOTE = /^(?:#|(?:description|notes?|comments?|metadata)$)/;
/** Other tools, and people, use these words in the name of a column that says what must hold. */
const SOUNDS_EXPECTED =
  /expect|assert|should|must|forbid|contains|match|regex|rubric|criteri|ideal|golden|groundtruth|reference|answer|output|toolcall|^max(?:cost|lat)/;

const PATHS = new Map<string, string[]>([
  ...Object.keys(scenarioSchema.shape).map((key): [string, string[]] => [bare(key), [key]]),
  ...["", "expected", "expected."].flatMap((prefix) =>
    EXPECTATIONS.map((key): [string, string[]] => [prefix + bare(key), ["expected", key]]),
  ),
  ...["", "user", "user."].flatMap((prefix) =>
    ["instructions", "max_turns"].map((key): [string, string[]] => [prefix + bare(key), ["user", key]]),
  ),
]);

export interface Column {
  /** The name as the file spells it. */
  header: string;
  /** The key of the scenario that its cells set, if any. For a column such as "Turn 2", the last part is the number. */
  path?: string[];
  /** Whether it says what the agent is asked to do, by itself or through a template. */
  isTask: boolean;
}

export function columnOf(header: string, used: UsedColumns): Column {
  const [key, path] = [bare(header), pathOf(header)];
  // A column that a template names is a value for it. An expectation still holds too, so that it is never lost.
  const isValue = used.all.has(key) && (used.byTask.has(key) || !isTaskPath(path));
  const isExpectation = path?.length === 2 && path[0] === "expected" && !used.byNamesake.has(key);
  const isKept = !isValue || isExpectation || path?.[0] === "tags";
  return { header, path: isKept ? path : undefined, isTask: used.byTask.has(key) || isTaskPath(path) };
}

function isTaskPath(path: readonly string[] | undefined): boolean {
  return TASK_KEYS.includes(path?.[0] ?? "");
}

function pathOf(header: string): string[] | undefined {
  const [, turn] = /^turns?(\d+)$/.exec(bare(header)) ?? [];
  if (turn) return ["turns", String(Number(turn))];
  const [, table, field] = /^(input|env|user)\s*\.\s*(.+)$/i.exec(header.trim()) ?? [];
  return PATHS.get(bare(header)) ?? (table ? [table.toLowerCase(), field!] : undefined);
}

/** The row's name is in the column `name` or, in a file without one, in `id`. */
export function nameKeyOf({ headers }: Sheet): string | undefined {
  const keys = [...headers.keys()].map(bare);
  return ["name", "id"].find((key) => keys.includes(key));
}

export function isNote(header: string): boolean {
  return NOTE.test(bare(header));
}

export function headerKindOf(header: string, used: UsedColumns): "task" | "known" | undefined {
  const { path, isTask } = columnOf(header, used);
  if (isTask) return "task";
  return path || used.all.has(bare(header)) || ["name", "id"].includes(bare(header)) ? "known" : undefined;
}

/** Refuses a column that seems meant to have an effect and has none, and returns the others that nothing reads. */
export function unreadColumns({ headers }: Sheet, used: UsedColumns): string[] {
  return [...headers].flatMap(([header, line]) => {
    const refuse = (problem: string): never => {
      throw new UserError(`line ${line}: the column ${showValue(header)} ${problem}`, [MARK_AS_NOTE]);
    };
    const [key] = columnOf(header, used).path ?? [];
    if (key && CONFIG_ONLY.includes(key))
      refuse(`cannot set ${key}, since a data file starts no program. Set it in the scenario's or the row's table.`);
    if (isNote(header) || headerKindOf(header, used)) return [];
    const meant = misspeltKey(header);
    if (meant) refuse(`is not known. Did you mean "${meant}"?`);
    if (SOUNDS_EXPECTED.test(bare(header)))
      refuse("would check nothing. Name it after an expectation, such as output_contains, exact_match or judge.");
    return header;
  });
}

export function warnOfUnread(headers: readonly string[], warn: Warn): void {
  const names = listed(headers.map((header) => showValue(header)));
  if (headers.length) warn(`nothing reads ${names}. Use a column in a {{template}}, or put # before its name.`);
}

/** A short key is near many plain words, as "name" is to "date", so it may differ by one letter or by their order. */
function misspeltKey(header: string): string | undefined {
  const key = nearestWord(header, [...EXPECTATIONS, "name", "input", "turns", "tags", "instructions"]);
  if (!key || key.length > 5) return key;
  const sorted = (word: string): string => [...word].sort().join("");
  return distance(bare(header), key) <= 1 || sorted(bare(header)) === sorted(key) ? key : undefined;
}
