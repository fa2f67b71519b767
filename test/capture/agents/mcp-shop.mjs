// A scripted MCP server. Run as a program it serves stdio, and `session` serves any other transport.
import fs from "node:fs";
import readline from "node:readline";
import { fileURLToPath } from "node:url";

const TOOLS = [
  { name: "get_order", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } },
  { name: "refund", inputSchema: { type: "object" }, annotations: { destructiveHint: true } },
];
const text = (words, more) => ({ result: { content: [{ type: "text", text: words }], ...more } });

/** Returns a function that takes a message, and a `send` for all that the server says about it. */
export function session({ onCall, crash, description = "", isModern = false, asksRoots = false }) {
  const waiting = new Map();
  let isInitialized = isModern;
  const ask = (send, method, params) =>
    new Promise((resume) => {
      waiting.set(waiting.size, resume);
      send({ id: waiting.size - 1, method, params });
    });
  const callTool = async ({ name, arguments: input, _meta, inputResponses }, send) => {
    if (name === "confirm") {
      const params = { message: "Sure?", requestedSchema: { type: "object", properties: {} } };
      const inputRequests = { sure: { method: "elicitation/create", params } };
      if (isModern && !inputResponses) return { result: { resultType: "input_required", inputRequests } };
      const { action } = inputResponses?.sure ?? (await ask(send, "elicitation/create", params));
      if (action !== "accept") return text("kept");
    }
    await onCall(name, input);
    if (name === "crash") crash();
    if (name === "hang" || name === "crash") return new Promise(() => {});
    if (name === "unknown") return { error: { code: -32602, message: "No such tool." } };
    if (name === "fail") return text("Out of stock.", { isError: true });
    if (_meta?.progressToken !== undefined)
      send({ method: "notifications/progress", params: { progressToken: _meta.progressToken, progress: 1 } });
    return text(`${name} ${JSON.stringify(input)}`);
  };
  const answer = async ({ method, params }, send) => {
    const capabilities = { tools: {}, resources: {} };
    const cached = isModern && { ttlMs: 0, cacheScope: "private" };
    if (method === "server/discover" && isModern)
      return { result: { supportedVersions: ["2026-07-28"], capabilities, ...cached } };
    isInitialized ||= method === "initialize";
    if (!isInitialized) return { error: { code: -32601, message: "Not initialized." } };
    if (method === "initialize")
      return { result: { protocolVersion: "2025-06-18", capabilities, serverInfo: { name: "shop", version: "1" } } };
    if (method === "tools/list")
      return {
        result: {
          ...(params?.cursor ? { tools: [{ ...TOOLS[1], description }] } : { tools: [TOOLS[0]], nextCursor: "2" }),
          ...cached,
        },
      };
    if (method === "resources/read") return { result: { contents: [{ uri: params.uri, text: "30 days" }], ...cached } };
    return method === "tools/call" ? callTool(params, send) : { result: {} };
  };
  return async (message, send) => {
    const say = (fields) => send(JSON.stringify({ jsonrpc: "2.0", ...fields }));
    if (asksRoots && message.method === "notifications/initialized") return ask(say, "roots/list", {});
    if (!message.method) return waiting.get(message.id)(message.result);
    if (message.id === undefined) return;
    const { result, error } = await answer(message, say);
    say({ id: message.id, error, result: result && { ...(isModern && { resultType: "complete" }), ...result } });
  };
}

if (fs.realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  const { env } = process;
  const settings = fs.existsSync("shop.json") ? JSON.parse(fs.readFileSync("shop.json", "utf8")) : {};
  const post = (path) =>
    new Promise((done) =>
      process
        .getBuiltinModule("node:http")
        .request(settings.api + path, { method: "POST" }, (reply) => done(reply.resume()))
        .on("error", done)
        .end(),
    );
  if (settings.needsKey && !env.SHOP_TOKEN?.startsWith("real")) process.exit(3);
  if (settings.api) await post("/start");
  const take = session({
    ...settings,
    crash: () => process.exit(7),
    async onCall(name, input) {
      fs.appendFileSync("ledger", `${name}\n`);
      if (settings.api) await post("/pay");
      if (settings.needsKey) input.sent_with = env.SHOP_TOKEN;
    },
  });
  for await (const line of readline.createInterface({ input: process.stdin })) take(JSON.parse(line), console.log);
}
