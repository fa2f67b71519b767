import { nearestWord, UserError, type Warn } from "./errors.js";
import { formatPath, isObject, type JsonObject, type JsonPath } from "./json.js";
import { stepSchema, tokensSchema, traceSchema } from "./schemas/trace.js";

interface Shape {
  known: Set<string>;
  /** Maps the names that other formats use to the names of our fields. */
  synonyms: Map<string, string>;
}

function shape(fields: object, synonyms: Record<string, string[]>): Shape {
  const pairs = Object.entries(synonyms).flatMap(([field, words]) => words.map((word) => [word, field] as const));
  return { known: new Set(Object.keys(fields)), synonyms: new Map(pairs) };
}

const TRACE = shape(traceSchema.shape, {
  final_output: ["output", "answer", "final_answer"],
  total_tokens: ["tokens", "usage"],
});
const STEP = shape(stepSchema.shape, {
  input_payload: ["input", "inputs", "args", "arguments", "params", "parameters"],
  output_payload: ["output", "outputs", "result"],
  error_message: ["error"],
  status: ["is_error"],
  tokens: ["usage"],
});
const TOKENS = shape(tokensSchema.shape, {
  prompt_tokens: ["input_tokens"],
  completion_tokens: ["output_tokens"],
  estimated_cost_usd: ["cost", "cost_usd", "total_cost"],
});

/**
 * Looks for keys that the trace format does not have. A key that seems meant for an absent field, such as `args` for
 * `input_payload`, is refused, because runs with their arguments under a wrong key would compare as equal. Any other
 * key is reported once and left out.
 */
export class StrayKeys {
  private readonly intendedFields = new Map(
    [TRACE, STEP, TOKENS].map((kind) => [kind, new Map<string, string | undefined>()]),
  );

  constructor(private readonly warn: Warn) {}

  checkTrace(trace: JsonObject): void {
    this.inspect(trace, TRACE, []);
    this.inspect(trace.total_tokens, TOKENS, ["total_tokens"]);
  }

  checkStep(step: unknown, i: number): void {
    this.inspect(step, STEP, ["steps", i]);
    if (isObject(step)) this.inspect(step.tokens, TOKENS, ["steps", i, "tokens"]);
  }

  private inspect(object: unknown, kind: Shape, place: JsonPath): void {
    if (!isObject(object)) return;
    const seen = this.intendedFields.get(kind)!;
    for (const key in object) {
      if (kind.known.has(key) || key === "$schema") continue;
      const isNew = !seen.has(key);
      if (isNew) seen.set(key, kind.synonyms.get(key.toLowerCase()) ?? nearestWord(key, kind.known));
      const intended = seen.get(key);
      if (intended && object[intended] === undefined && object[key] !== null) {
        const where = formatPath([...place, key]);
        throw new UserError(
          `${where} is not a field of a trace. Rename it to "${intended}", or move it into "metadata".`,
        );
      }
      if (isNew) this.warn(`${formatPath([...place, key])} is not a field of a trace, so it is left out.`);
    }
  }
}
