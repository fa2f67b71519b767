import type { JsonPath } from "../../core/json.js";
import { lastWordOf } from "../../engine/facts/prose.js";

/** The values that one argument of a tool takes in one run. */
export interface Argument {
  path: JsonPath;
  /** This maps each value to the first step that passes it. All free text counts as one value. */
  values: Map<unknown, number>;
  /** If the argument has free text, this is the same argument with each text as a value of its own. */
  wording?: Argument;
  /** The value that is furthest from 0, or NaN unless all values are numbers. */
  size: number;
  /** The first step that passes a value which no baseline run passes, apart from this run itself. */
  newAt?: number;
}

/** These arguments only explain a write. */
const REMARK_KEY = /^(?:reason|reasoning|notes?|comment|memo|remarks?|explanation|justification|rationale|thought)$/;

/**
 * Whether an argument often differs between good runs, as a remark that a model may leave out or a record's version
 * does.
 */
export function isIncidental({ path }: Pick<Argument, "path">): boolean {
  const word = lastWordOf(String(path.at(-1)));
  return REMARK_KEY.test(word) || /^(?:version|revision|etag)$/.test(word);
}
