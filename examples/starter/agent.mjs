// A refund agent. Like yours, it knows nothing of agentdiff: it only takes its model's URL from the environment.
import { readFileSync } from "node:fs";
import { startModel } from "./model.mjs";

const { OPENAI_BASE_URL, OPENAI_API_KEY = "none", AGENTDIFF_INPUT, SAMPLE_MODEL_PORT } = process.env;
if (SAMPLE_MODEL_PORT) await startModel(Number(SAMPLE_MODEL_PORT));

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

const messages = [
  { role: "system", content: readFileSync(new URL("prompt.txt", import.meta.url), "utf8") },
  { role: "user", content: AGENTDIFF_INPUT },
];
let reply = await ask(messages);
while (reply.tool_calls) {
  messages.push(reply);
  for (const { id, function: call } of reply.tool_calls) {
    const result = tools[call.name].run(JSON.parse(call.arguments));
    messages.push({ role: "tool", tool_call_id: id, content: JSON.stringify(result) });
  }
  reply = await ask(messages);
}
console.log(reply.content);
