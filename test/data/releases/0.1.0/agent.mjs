import { request } from "node:http";
import { json } from "node:stream/consumers";

const messages = [
  { role: "system", content: "You handle refunds." },
  { role: "user", content: process.env.AGENTDIFF_INPUT },
];
const ask = () =>
  new Promise((done) => {
    const options = { method: "POST", headers: { "content-type": "application/json" } };
    const body = JSON.stringify({ model: "gpt-4o-mini", messages });
    request(`${process.env.OPENAI_BASE_URL}/chat/completions`, options, (reply) => done(json(reply))).end(body);
  });

const { message } = (await ask()).choices[0];
messages.push(message, { role: "tool", tool_call_id: message.tool_calls[0].id, content: "refunded" });
console.log((await ask()).choices[0].message.content);
