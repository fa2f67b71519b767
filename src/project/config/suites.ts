// Reads YAML suites, which use the same keys as the agentrial tool. Each case becomes a scenario.
import { basename } from "node:path";
import { isCollection, isPair, parseDocument, type Scalar, visit } from "yaml";
import * as z from "zod";
import { showValue } from "../../core/display.js";
import { UserError, withErrorPlace } from "../../core/errors.js";
import { isObject, type Json } from "../../core/json.js";
import { runSettings, type ScenarioSettings, scenarioSchema } from "../../core/schemas/settings.js";
import { closedObject, validate } from "../../core/validate.js";
import { refuseConflict } from "./conflicts.js";
import { pastedCharacterHint } from "./pasted.js";

const name = z.string({ error: "is required, as text" }).min(1);
const caseSchema = closedObject({ name, description: z.string().optional(), ...scenarioSchema.shape });
const suiteSchema = closedObject({
  suite: name.optional(),
  description: z.string().optional(),
  ...z.object(runSettings).partial().shape,
  cases: z.array(caseSchema).min(1),
});

/** Matches the paths of the keys whose values are always text, even when they look like numbers. */
const TEXT_KEY_PATH =
  /^(?:cases\.)?(?:suite|name|tags|command|setup|teardown|env\..+|turns|input|input\.query|(?:(?:expected|replies|steps|step_expectations)\.)+(?:exact_match|regex|(?:output_)?contains(?:_any)?))$/;

export interface SuiteCase {
  suite: string;
  name: string;
  file: string;
  settings: ScenarioSettings;
}

export function parseSuite(file: string, text: string, { needsAgent = true } = {}): SuiteCase[] {
  return withErrorPlace(file, () => {
    const {
      suite = basename(file).replace(/\.ya?ml$/i, ""),
      description,
      cases,
      ...shared
    } = validate(suiteSchema, parseYaml(file, text));
    const names = new Set<string>();
    return cases.map(({ name, description, ...own }, i) => {
      if (names.size === names.add(name).size)
        throw new UserError(`cases[${i}].name is ${showValue(name)} again. Give each case its own.`);
      const { command, agent, service } = (own.command ?? own.agent ?? own.service) ? own : shared;
      if (needsAgent && !command && !agent && !service)
        throw new UserError("agent is missing. Name the function, or give a command.");
      const tags = [...(shared.tags ?? []), ...(own.tags ?? [])];
      const settings = { ...shared, ...own, command, agent, service, tags, env: { ...shared.env, ...own.env } };
      return { suite, name, file, settings: { ...settings, input: inputOf(own.input) } };
    });
  });
}

function parseYaml(file: string, text: string): unknown {
  const document = parseDocument(text, { merge: true });
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    refuseConflict(file, text);
    const reason = `this is not valid YAML: ${problem.message.split("\n")[0]!.replace(/:$/, "")}.`;
    const fix = pastedCharacterHint(text.split("\n")[(problem.linePos?.[0].line ?? 0) - 1]);
    throw new UserError(fix ? `${reason} ${fix}` : reason);
  }
  if (!document.contents) throw new UserError("it is empty. Give it cases, or remove it.");
  visit(document, {
    Pair(_, { key }) {
      if (!isCollection(key)) return;
      const line = text.slice(0, key.range?.[0]).split("\n").length;
      throw new UserError(`line ${line} has a list or a map as a key. Put text such as {{ name }} in quotes.`);
    },
    Scalar(role, node, ancestors) {
      if (role !== "key")
        node.value = losslessValue(
          node,
          ancestors
            .filter(isPair)
            .map(({ key }) => String(key))
            .join("."),
        );
    },
  });
  try {
    return document.toJS();
  } catch (error) {
    throw new UserError(`this is not valid YAML: ${(error as Error).message}.`);
  }
}

/**
 * YAML reads `1.50` as 1.5 and `01234` as 1234, and rounds a long id. This keeps the text where text is expected or
 * zeros lead, and keeps a long integer exact.
 */
function losslessValue({ value, source = "" }: Scalar, path: string): unknown {
  if (typeof value !== "number" && typeof value !== "boolean") return value;
  if (TEXT_KEY_PATH.test(path) || /^0\d+$/.test(source)) return source;
  return /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? BigInt(source) : value;
}

/** agentrial's input is text, or a query with a context. Without a context, any agent can take it as text. */
function inputOf(input: unknown): unknown {
  if (!isObject(input) || !("query" in input)) return input;
  const { query, context, ...others } = input;
  if (Object.keys(others).length) return input;
  return Object.keys(context ?? {}).length ? { query: query as Json, context } : query;
}
