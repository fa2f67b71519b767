// A refund service on the openai SDK, for service.mjs. Its port is the first argument.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import OpenAI from "openai";

const client = new OpenAI();
const sessions = new Map();

createServer(async (request, response) => {
  if (request.method === "GET") return response.end("up");
  const { session, text } = await json(request);
  if (!sessions.has(session)) sessions.set(session, [{ role: "system", content: "You handle refunds." }]);
  const messages = sessions.get(session);
  messages.push({ role: "user", content: text });
  for (;;) {
    const { message } = (await client.chat.completions.create({ model: "gpt-4o-mini", messages })).choices[0];
    messages.push(message);
    if (!message.tool_calls) return response.end(JSON.stringify({ reply: message.content }));
    for (const { id } of message.tool_calls) messages.push({ role: "tool", tool_call_id: id, content: "ok" });
  }
}).listen(Number(process.argv[2]), "127.0.0.1");
