// This module decides whether a tool call is a write or a read, and says on what evidence.
import { ensure } from "../core/collections.js";
import type { JsonObject } from "../core/json.js";
import { ToolNames } from "../core/patterns.js";
import type { TraceStep } from "../core/schemas/trace.js";
import { isReadingVerb, type Verb, verbOf, wordsIn } from "./verbs.js";

export interface Access extends Verb {
  by: "settings" | "annotation" | "method" | "statement" | "action" | "name";
  /** This is set when the call's arguments make it a write, as in `action: "delete"`. Other calls may then be reads. */
  variant?: string;
}

/** These are the user's `[tools] writes` and `reads`. */
export interface ToolLists {
  writes: ToolNames;
  reads: ToolNames;
}

const READING_METHOD = /^(?:GET|HEAD|OPTIONS)$/;
const HTTP_METHOD = /^(?:GET|HEAD|OPTIONS|POST|PUT|PATCH|DELETE)$/i;
const STATEMENT_TOOL = /^(?:\w*sql\w*|db|database|postgres|snowflake|bigquery|query|execute|graphql|cypher)$/;
const WRITING_STATEMENT =
  /(?:^|[;()\n]|\*\/)[ \t]{0,40}(insert(?=\s+(?:into|or|ignore)\b)|update(?=\s+\S{1,200}(?:\s+\w+)?\s+set\b)|delete(?=\s+from\b)|(?:merge|replace)(?= +into\b)|(?:drop|alter|create)(?= +(?:table|database|schema|index|view|user)\b)|truncate(?= )|grant(?= )|mutation(?=\s{0,9}\w{0,80}\s{0,9}[({]))/i;

/**
 * Tells writes from reads. In order of priority it goes by the user's lists, an MCP annotation, an HTTP method and the
 * tool's name. A call whose name shows no write may still be one by its `action` argument or its database statement.
 */
export class AccessTable {
  private readonly byName = new Map<string, Access & { acceptsStatements: boolean }>();

  constructor(private readonly lists: ToolLists = { writes: new ToolNames(), reads: new ToolNames() }) {}

  of({ name, metadata, input_payload: input }: TraceStep): Access {
    const named = this.byName.get(name) ?? ensure(this.byName, name, () => this.named(name, metadata?.tool));
    if (named.by === "settings") return named;
    if (typeof metadata?.read_only === "boolean") return { ...named, isWrite: !metadata.read_only, by: "annotation" };
    if (typeof metadata?.http_method === "string") return byMethod(metadata.http_method, name, input);
    const { method, url, path, endpoint } = input;
    const target = url ?? endpoint ?? path;
    if (typeof method === "string" && typeof target === "string" && HTTP_METHOD.test(method)) {
      const access = byMethod(method.toUpperCase(), target, input.body ?? input.json ?? input.data);
      return access.isWrite ? { ...access, variant: access.word } : access;
    }
    if (named.isWrite) return named;
    // One tool may do many things, as in `calendar({ action: "delete" })`.
    const action = input.action ?? input.operation;
    const { isWrite, word } = typeof action === "string" && /^\w{1,40}$/.test(action) ? verbOf(action) : named;
    if (isWrite) return { isWrite, by: "action", word, variant: action as string };
    const statement = named.acceptsStatements ? writingStatement(input) : undefined;
    return statement ? { isWrite: true, by: "statement", word: statement, variant: statement } : named;
  }

  private named(name: string, bareName: unknown): Access & { acceptsStatements: boolean } {
    const spellings = typeof bareName === "string" ? [name, bareName] : [name];
    // With `writes = ["*"]` and `reads = ["get_*"]`, the longer pattern is the exception that the user means.
    const [asWrite, asRead] = [this.lists.writes, this.lists.reads].map(({ names }) =>
      Math.max(
        -1,
        ...names.filter((one) => new ToolNames([one]).hasAny(spellings)).map((one) => one.replace(/[*?]/g, "").length),
      ),
    ) as [number, number];
    const verb = verbOf(spellings.at(-1)!);
    const acceptsStatements = wordsIn(name).some((word) => STATEMENT_TOOL.test(word));
    if (asWrite < 0 && asRead < 0) return { ...verb, by: "name", acceptsStatements };
    const isWrite = asWrite >= asRead;
    return { isWrite, check: verb.check, by: "settings", acceptsStatements };
  }
}

/** Classifies a request by its method, except that many APIs take a search, a check or a GraphQL query by POST. */
function byMethod(method: string, target: string, body: unknown): Access {
  const action = target.split("?")[0]!.split(/[/:]/).findLast(Boolean) ?? "";
  const [first = ""] = wordsIn(action);
  const isQuery = first === "graphql" ? !hasMutation(body) : isReadingVerb(first);
  if (method === "POST" && isQuery) return { ...verbOf(first), word: first, isWrite: false, by: "name" };
  return { isWrite: !READING_METHOD.test(method), by: "method", word: method };
}

function hasMutation(body: unknown): boolean {
  return /\bmutation\b/.test(JSON.stringify(body ?? ""));
}

function writingStatement(input: JsonObject): string | undefined {
  for (const text of Object.values(input)) {
    const verb = typeof text === "string" ? WRITING_STATEMENT.exec(text)?.[1] : undefined;
    if (verb) return verb.toUpperCase();
  }
  return undefined;
}
