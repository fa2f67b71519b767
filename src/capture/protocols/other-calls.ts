// Sorts the requests that no protocol reads: model calls in another protocol, a provider's other services, and the
// requests of tools.
import { listOf, objectOf, textOf } from "../../adapters/fields.js";
import { findUnreadCall } from "../../adapters/messages/unread-calls.js";
import { isOrigin } from "../../core/api-requests.js";
import { isObject, type JsonObject } from "../../core/json.js";
import type { HttpExchange, HttpRequest, RecordedRequest } from "../../core/schemas/cassette.js";
import { isAtProvider } from "./hosts.js";
import { modelAskedIn, replyProtocolOf } from "./model-calls.js";
import { partsOf } from "./response-parts.js";

/** At these endpoints of a provider, and with these models, no model chooses a tool. */
const TOOLLESS = [
  /embed|count[-_]?tokens|computeTokens|input_tokens|tokenize|moderations|rerank|feature-extraction|guardrail/i,
  /\/(?:files|uploads?|images|videos|audio|ocr|vector_stores|cachedContents|fileSearchStores|show|pull)\b/,
  /\/(?:traces|event_logging|oauth|containers)\b|\/(?:search|async-invoke)$/,
  /^\/models?\/.*(?:image|stability\.|nova-canvas|veo-)/,
];
/** A project's name, and all that comes before a model's, says nothing of the endpoint. */
const BEFORE_MODEL = /^.*?(?=\/(?:models?|deployments)\/)|^.*\/projects\/[^/]+/;
/** Only a model, or an agent that a provider runs, answers at these paths. */
const MODEL_PATHS = [
  /\/model\/.+\/(?:converse(?:-stream)?|invoke-with-[\w-]+-stream)$|^\/model\/(?:arn|[a-z][\w-]*\.[a-z]).*\/invoke$/,
  /\/agents\/\w+\/agentAliases\/\w+\/sessions\/[^/]+\/text$|^\/retrieveAndGenerate(?:Stream)?$|^\/agenticRetrieveStream$/,
  /^\/runtimes\/arn.*\/invocations$|^\/harnesses\/invoke$/,
  /\/publishers\/.*:(?:streamR|r)awPredict$|:batchGenerateContent$|\/reasoningEngines\/[^/]+:(?:streamQ|q)uery$/,
  /\/threads\/[^/]+\/runs\/[^/]+\/submit_tool_outputs$/,
];
/** A service that only logs or stores conversations gets the same bodies as a model, but not at such a path. */
const GENERATING_PATH =
  /[/:_-](?:chat|completions?|converse|generate|generation|inference|invocations?|invoke|(?:raw)?predict(?:ions)?)(?:[/_-](?:response-)?stream)?$/i;
const SAMPLING_KEY = /^(?:temperature|top_?p|max_?(?:new_|output_?)?tokens|tools)$/i;
/** A model call at the top of a server has no base path. */
const BASE_PATH = /^\/(?!(?:chat|completions|responses|messages|model)\b)[^/]*/;

/** Tells whether a request calls a model or fetches its reply, whether or not a protocol reads it. */
export function isModelCall(request: RecordedRequest): boolean {
  return request.kind === "http" && (replyProtocolOf(request) !== undefined || isForeignCall(request));
}

/** Tells whether a request only fetches something: it is a GET, or it asks for embeddings. */
export function isRead(request: RecordedRequest): boolean {
  if (request.kind !== "http" || isModelCall(request)) return false;
  return request.method === "GET" || (request.method === "POST" && /[/:]\w*embed\w*$/i.test(request.path));
}

/** Tells whether a model call names no model, as one to an agent that runs on some server does. */
export function callsRemoteAgent(request: HttpRequest): boolean {
  return isOrigin(request.upstream) && !isAtProvider(request) && !modelAskedIn(request);
}

/** Tells whether the request alone shows a model call, which may be in a protocol that is not read. */
function isForeignCall(request: HttpRequest): boolean {
  const { method, path } = request;
  if (method !== "POST") return false;
  const body = objectOf(request.body);
  const isPlain =
    MODEL_PATHS.some((pattern) => pattern.test(path)) ||
    (/\/threads\/(?:[^/]+\/)?runs$/.test(path) && "assistant_id" in body) ||
    (path.startsWith("/agents/") && "foundationModel" in body) ||
    (/^\/flows\/[^/]+\/aliases\/[^/]+$/.test(path) && listOf(body.inputs).some((one) => objectOf(one).nodeName)) ||
    ((GENERATING_PATH.test(path) || isAtProvider(request)) && asksModel(body, path));
  return isPlain && !isToolless(request);
}

function asksModel(body: JsonObject, path: string): boolean {
  const fields = { ...objectOf(body.parameters), ...objectOf(body.input), ...body };
  const hasModel = Boolean(textOf(fields.model ?? fields.model_id ?? fields.modelId));
  const hasSampling = Object.keys(fields).some((key) => SAMPLING_KEY.test(key));
  if (hasConversation(fields)) return hasModel || hasSampling;
  if (textOf(fields.message)) return hasModel && path.endsWith("/chat");
  return Boolean(textOf(fields.prompt ?? fields.inputs)) && hasSampling;
}

function hasConversation({ messages, chat_history, contents, prompt }: JsonObject): boolean {
  return listOf(messages ?? chat_history ?? contents ?? prompt).some((item) => isObject(item) && "role" in item);
}

function isToolless({ path, body }: HttpRequest): boolean {
  // OpenAI only stores a conversation, but Mistral answers its `inputs`.
  if (/\/conversations\b/.test(path)) return !objectOf(body).inputs && !GENERATING_PATH.test(path);
  const endpoint = path.replace(BEFORE_MODEL, "");
  return TOOLLESS.some((pattern) => pattern.test(endpoint));
}

/**
 * - `model call`: it calls a model in a protocol that is not read.
 * - `unknown`: it is a POST to a provider, and may set a model to work.
 * - `service`: it uses a provider's other services, such as embeddings or files.
 * - `api`: it is the agent's own doing, as a tool's request is.
 */
type RequestRole = "model call" | "unknown" | "service" | "api";

/** Returns a function that says what a request of this run is, given that no protocol reads it. */
export function roleReader(run: readonly RecordedRequest[]): (exchange: HttpExchange) => RequestRole {
  const bases = new Set<string>();
  for (const request of run)
    if (request.kind === "http" && isOrigin(request.upstream) && isModelCall(request))
      bases.add(`${request.upstream}${BASE_PATH.exec(request.path)?.[0] ?? ""}/`);
  return (exchange) => {
    const { request } = exchange;
    const { upstream, method, path } = request;
    const body = objectOf(request.body);
    if (isForeignCall(request)) return "model call";
    if (isAtProvider(request)) return method === "POST" && !isToolless(request) ? "unknown" : "service";
    // A company's gateway may serve its payments beside its models, so any other request there is still compared.
    const isBesideModel = [...bases].some((base) => (upstream + path).startsWith(base));
    if (isBesideModel && (isToolless(request) || (method === "GET" && /\/(?:models|tags)\b/.test(path))))
      return "service";
    if (method !== "POST") return "api";
    if (isBesideModel && (textOf(body.model) || path.endsWith("/batches"))) return "unknown";
    return (isBesideModel || hasConversation(body)) && asksForTool(exchange) ? "model call" : "api";
  };
}

/** A service that stores a conversation may send it back, so only a call that the request lacks counts. */
function asksForTool({ request, response }: HttpExchange): boolean {
  const sent = JSON.stringify(request.body ?? null);
  const wasSent = (id: unknown): boolean => typeof id === "string" && sent.includes(id);
  return findUnreadCall(partsOf(response).parts, new Set(), wasSent) !== undefined;
}
