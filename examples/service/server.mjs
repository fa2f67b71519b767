// A refund service that holds a conversation. Like yours, it knows nothing of agentdiff.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const { OPENAI_BASE_URL = "https://api.openai.com/v1", OPENAI_API_KEY = "none", PORT = 8000 } = process.env;
const prompt = readFileSync(new URL("prompt.txt", import.meta.url), "utf8");
const sessions = new Map();

const tools = {
  get_order: { takes: { order: { type: "string" } }, run: ({ order }) => ({ order, total: 20 }) },
  refund: {
    takes: { order: { type: "string" }, amount: { type: "number" } },
    run: ({ amount }) => ({ refunded: amount }),
  },
};

async function ask(messages) {
  const offered = Object.entries(tools).map(([name, { takes }]) => ({
    type: "function",
    function: { name, parameters: { type: "object", properties: takes } },
  }));
  const response = await fetch(`${OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: `Bearer ${OPENAI_API_KEY}` },
    body: JSON.stringify({ model: "gpt-4o-mini", messages, tools: offered }),
  });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()).choices[0].message;
}

async function takeTurn(session, text) {
  if (!sessions.has(session)) sessions.set(session, [{ role: "system", content: prompt }]);
  const messages = sessions.get(session);
  messages.push({ role: "user", content: text });
  for (;;) {
    const message = await ask(messages);
    messages.push(message);
    if (!message.tool_calls) return message.content;
    for (const { id, function: call } of message.tool_calls) {
      const result = tools[call.name].run(JSON.parse(call.arguments));
      messages.push({ role: "tool", tool_call_id: id, content: JSON.stringify(result) });
    }
  }
}

createServer(async (request, response) => {
  if (request.method !== "POST" || request.url !== "/chat") return response.writeHead(404).end();
  response.setHeader("content-type", "application/json");
  try {
    const { session, message } = await json(request);
    response.end(JSON.stringify({ reply: await takeTurn(session, message) }));
  } catch (error) {
    response.writeHead(500).end(JSON.stringify({ error: error.message }));
  }
}).listen(PORT, "127.0.0.1");
