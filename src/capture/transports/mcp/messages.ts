// Reads MCP's JSON-RPC messages, and says what a cassette keeps of them.
import { objectOf, textOf } from "../../../adapters/fields.js";
import { UserError } from "../../../core/errors.js";
import { isObject, type Json, type JsonObject, parseJsonText, stringifyJson } from "../../../core/json.js";
import { jsonProblem } from "../../../core/payload.js";
import type { McpRequest } from "../../../core/schemas/cassette.js";

/** These two are no methods of MCP's. One says how a server was reached, and one is the agent's answer to a server. */
export const CONNECT = "connect";
export const ANSWER = "answer";
export const CALL_TOOL = "tools/call";
export const LIST_TOOLS = "tools/list";
/** This request stays open for as long as the client wants notifications, so it is never recorded. */
export const LISTEN = "subscriptions/listen";
/** In a recorded input, this key holds what a request has beside a tool's arguments, such as its HTTP headers. */
export const EXTRAS = "_mcp";

/** Sessions since 2026-07-28 have no `initialize`. They may begin with `server/discover`, or with any request. */
const HANDSHAKE = /^(?:initialize|server\/discover)$/;
const SET_UP = /^(?:ping|logging\/setLevel|(?:tools|prompts|resources|resources\/templates)\/list)$/;

export interface Message {
  /** A notification has no id, and a reply has no method. */
  id?: Json;
  method?: string;
  params: JsonObject;
  value: JsonObject;
  /** The text is kept because parsing would turn `20.0` into `20`, which a Python agent can tell apart. */
  text: string;
}

export interface Request extends Message {
  id: Json;
  method: string;
}

/** A request as a cassette holds it, but for its server. */
export type Call = Pick<McpRequest, "method" | "name" | "input">;

/** Returns the messages of a line or a body, which may be a batch. Any other text gives none. */
export function messagesIn(text: string): Message[] {
  const parsed = parseJsonText(text);
  const values = [parsed ?? []].flat().filter(isObject);
  return values.flatMap((value) => {
    const method = textOf(value.method);
    if (!method && !("result" in value || "error" in value)) return [];
    const problem = jsonProblem(value);
    if (problem) throw new UserError(`An MCP message ${problem}.`);
    const own = value === parsed ? text : stringifyJson(value);
    return { id: value.id ?? undefined, method, params: objectOf(value.params), value, text: own };
  });
}

export function isRequest(message: Message): message is Request {
  return message.method !== undefined && message.id !== undefined;
}

export function isHandshake(method: string | undefined): boolean {
  return HANDSHAKE.test(method ?? "");
}

/** Tells whether a request only sets the client up, so that a replay may make it never, or often. */
export function isSetUp(method: string): boolean {
  return isHandshake(method) || SET_UP.test(method);
}

/** Returns an id in a form that can be compared. */
export function keyOf(id: Json | undefined): string {
  return stringifyJson(id ?? null);
}

export function messageText(fields: JsonObject): string {
  return stringifyJson({ jsonrpc: "2.0", ...fields });
}

export function errorText(id: Json, message: string, code = -32603): string {
  return messageText({ id, error: { code, message: `agentdiff: ${message}` } });
}

export function withoutMeta({ _meta, ...rest }: JsonObject): JsonObject {
  return rest;
}

/** `context` is what the transport adds to each request. */
export function callOf({ method, params }: Request, context: JsonObject): Call {
  // The state is the server's own, which a client must send back unread.
  const { requestState, ...given } = withoutMeta(params);
  const { name, arguments: input, ...others } = given;
  const isTool = method === CALL_TOOL && typeof name === "string";
  const extras = { ...(isTool && others), ...context };
  const main = !isTool ? given : isObject(input) ? input : input === undefined || input === null ? {} : { input };
  return {
    method,
    name: isTool ? name : method,
    input: Object.keys(extras).length ? { ...main, [EXTRAS]: extras } : main,
  };
}

/** The question is a part of the answer, so that two answers cannot change places unnoticed. */
export function answerOf(question: { method: string; params?: JsonObject }, { value }: Message): Call {
  const answer: JsonObject = value.error
    ? { error: objectOf(value.error).code ?? null }
    : withoutMeta(objectOf(value.result));
  return { method: ANSWER, name: question.method, input: { ...answer, [EXTRAS]: { question: question.params ?? {} } } };
}
