// Reads, from the code that handles a route, which fields its request and its reply have.

import type { JsonObject } from "../../../core/json.js";
import { captures, itemsAt, type Source, type Sources } from "./sources.js";

/** Each list has the likeliest name first. Names are compared without case or underscores. */
const INPUTS = "message usermessage question query userquery prompt userinput input inputtext text msg content";
const HISTORIES = "messages history chathistory conversationhistory conversation";
const SESSIONS = "sessionid threadid conversationid chatid convid session thread";
const OUTPUTS = "reply answer response output delta token content text result completion message";

const BODY = String.raw`(?:\b(?:req|request)\.(?:json(?:<[^()]*>)?(?:\(\))?|get_json\([^()]*\)|valid\("json"\)|body\b|data\b|form\b|POST\b)|\bJSON\.parse\(|\bjson\(req\w*\))`;
const SEND = String.raw`(?:\breturn |\byield |\b(?:jsonify|JsonResponse|JSONResponse|Response|json|send|dumps|stringify)\(\s*(?:content=)?)`;
const NEW_SESSION = /(?:session|thread|conv|chat|\bsid).*(?:uuid|nanoid|token_(?:hex|urlsafe))/i;

export interface Fields {
  input?: string;
  history?: string;
  session?: string;
  /** The route reads these too, and nothing shows what they should hold. */
  others: string[];
  isForm: boolean;
  /** The history is in the AI SDK's form, in which a message has `parts`. */
  hasParts: boolean;
  /** These are the keys of `[service]` that describe the reply. */
  reply: JsonObject;
}

export function fieldsOf(handler: Source, sources: Sources): Fields {
  const code = sources.withCallees(handler, 1);
  const text = code.map((one) => one.text).join("\n");
  const own = requestFieldsOf(handler, sources);
  const names = [...new Set(own.length ? own : code.flatMap((one) => requestFieldsOf(one, sources)))];
  const [input, history, session] = [INPUTS, HISTORIES, SESSIONS].map((list) => likeliest(list, names));
  const replies = code.map((one) => repliesOf(one, sources)).find((some) => some.length) ?? [];
  const output = likeliest(OUTPUTS, replies.flatMap(Object.keys));
  const type = replies.find((keys) => output && output in keys && /token|delta|chunk|text/.test(keys.type ?? ""))?.type;
  // A service that makes its own ids may not know one that it is given.
  const makesSession =
    session && replies.some((keys) => session in keys) && NEW_SESSION.test(text) && mayBeLeftOut(session, sources);
  const isUiStream = /UIMessageStream|AgentUIStream/.test(text);
  return {
    input,
    history,
    session,
    others: names.filter((name) => ![input, history, session].includes(name)),
    isForm: /\brequest\.(?:form|POST)\b|= *Form\(/.test(handler.text) && !/json/.test(handler.text.split("return")[0]!),
    hasParts: /\bconvertToModelMessages\b|\bUIMessage\b|AgentUIStream/.test(text),
    reply: isUiStream
      ? { event: "text-delta", output: "delta" }
      : {
          ...(type && { event: type.slice(1, -1) }),
          ...(output && { output }),
          ...(makesSession && { session }),
        },
  };
}

/** A field with a default or a strict type would refuse a first turn without it, or keep all runs in one session. */
function mayBeLeftOut(field: string, { program }: Sources): boolean {
  const strict = new RegExp(
    `\\b${field}(?:: str(?:$| = (?:["']|Field))|: z\\.string(?!.*null))|\\.get\\(["']${field}["'], *(?!None| )|[{,]\\s*${field} = `,
    "m",
  );
  return !program.some(({ text }) => strict.test(text));
}

function likeliest(list: string, names: readonly string[]): string | undefined {
  return list
    .split(" ")
    .map((word) => names.find((name) => name.replaceAll("_", "").toLowerCase() === word))
    .find(Boolean);
}

function requestFieldsOf(code: Source, sources: Sources): string[] {
  const { text } = code;
  const variables = captures(
    text,
    new RegExp(`\\b(\\w+)(?:: *[^=\\n]+)? *= *[\\w.( ]*${BODY}(?![.[]\\w|\\[["'])`, "g"),
  );
  const holder = `(?:${[BODY, ...variables.map((name) => `\\b${name}`)].join("|")})`;
  const read = new RegExp(`${holder}\\)?(?:\\??\\.get\\(["'](\\w+)|\\[["'](\\w+)|\\??\\.(\\w+)\\b(?!\\())`, "g");
  const unpacked = new RegExp(`\\b(?:const|let|var) *\\{([^{}]*)\\}[^=]*= *[\\w.( ]*${holder}(?![\\w.])`, "g");
  const signature = /\bdef \w+\(/.exec(text);
  const parameters = signature ? itemsAt(text, signature.index + signature[0].length - 1) : [];
  const models = [
    ...parameters.flatMap((one) =>
      one.includes("Depends") ? [] : captures(one, /^\w+: *(?:Annotated\[)?(?:\w+\.)?([A-Z]\w+)/g),
    ),
    ...captures(
      text,
      /\b(\w+)\.(?:safeParse|parse|model_validate)\(|\b(\w+Serializer)\(data=|Validator\(["']json["'], *(\w+)/g,
    ),
  ];
  return [
    ...models.flatMap((name) => membersOf(name, code, sources)),
    ...parameters.flatMap((one) => captures(one, /^(\w+):.*\bForm\(/g)),
    ...captures(text, read),
    ...captures(text, unpacked).flatMap((list) => captures(list, /(?:^|,)\s*(\w+)/g)),
  ];
}

/** Lists the fields of a pydantic model with its bases, or of a zod object. */
function membersOf(name: string, near: Source, sources: Sources, depth = 0): string[] {
  const definition = sources.definitionOf(name, near);
  if (!definition || depth > 2) return [];
  const { text } = definition;
  const [base] = captures(text, /^class \w+\((\w+)/g);
  const indent = /\n([ \t]+)\S/.exec(text)?.[1] ?? "";
  const own = text.includes(".object({")
    ? Object.keys(keysAt(text, text.indexOf(".object({") + ".object(".length))
    : captures(text, new RegExp(`^${indent}(?!model_config)(\\w+) *[:=]`, "gm"));
  return [...(base ? membersOf(base, definition, sources, depth + 1) : []), ...own];
}

/** Gives each reply that is no error, as its keys with the source of their values. */
function repliesOf(code: Source, sources: Sources): Record<string, string>[] {
  const { text } = code;
  const models = captures(text, /(?:response_model *= *|\) *-> *|\breturn +)(?:\w+\.)?([A-Z]\w+)/g);
  const built = captures(text, new RegExp(`${SEND}(\\w+)(?=[),;]|$)`, "gm")).map((name) => `\\b${name} = `);
  const literals = [...text.matchAll(new RegExp(`(?:${[SEND, ...built].join("|")})\\{`, "g"))]
    .filter(({ index }) => !/\b[45]\d\d\b/.test(lineAt(text, index)))
    .map(({ index, 0: start }) => keysAt(text, index + start.length - 1));
  return [
    ...models.map((name) => Object.fromEntries(membersOf(name, code, sources).map((member) => [member, ""]))),
    ...literals.filter(
      (keys) =>
        !["error", "detail", "model"].some((key) => key in keys) ||
        likeliest("reply answer response", Object.keys(keys)),
    ),
  ].filter((keys) => Object.keys(keys).length > 0);
}

function keysAt(text: string, index: number): Record<string, string> {
  const entries = itemsAt(text, index).map((item) => /^["']?(\w+)["']?\s*(?::\s*([\s\S]*))?$/.exec(item));
  return Object.fromEntries(entries.flatMap((entry) => (entry ? [[entry[1]!, entry[2] ?? ""]] : [])));
}

function lineAt(text: string, index: number): string {
  return text.slice(text.lastIndexOf("\n", index) + 1).split("\n", 1)[0]!;
}
