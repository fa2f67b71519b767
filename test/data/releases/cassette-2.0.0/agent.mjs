import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const { SHOP, OPENAI_BASE_URL } = process.env;
const post = async (url, body) => (await fetch(url, { method: "POST", body: JSON.stringify(body) })).json();

await post(`${SHOP}/oauth/token`, { grant_type: "client_credentials" });
const { data } = await post(`${OPENAI_BASE_URL}/embeddings`, { model: "e", input: ["Refund policy."] });
const messages = [{ role: "user", content: `Refund by the policy in ${process.cwd()}/policy.txt` }];
await post(`${OPENAI_BASE_URL}/chat/completions`, { model: "gpt-4o-mini", messages });
const { state } = await post(`${SHOP}/mail`, { to: "kim" });

const server = spawn("node", ["server.mjs"]);
const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
async function ask(id, method, params) {
  server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
  return JSON.parse((await lines.next()).value).result;
}
await ask(0, "initialize", {
  protocolVersion: "2025-06-18",
  capabilities: {},
  clientInfo: { name: "a", version: "1" },
});
const { content } = await ask(1, "tools/call", { name: "refund", arguments: { amount: 20 } });
server.stdin.end();
console.log(content[0].text, state, data[0].embedding.at(-1));
