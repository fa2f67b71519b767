// As light as an agent can be: three model calls, and no package to load.
const messages = [
  { role: "system", content: "You handle refunds." },
  { role: "user", content: "Refund order O-7781." },
];
for (;;) {
  const body = JSON.stringify({ model: "gpt-4o-mini", messages });
  const headers = { "content-type": "application/json" };
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, { method: "POST", headers, body });
  const { message } = (await response.json()).choices[0];
  if (!message.tool_calls) break;
  messages.push(message, {
    role: "tool",
    tool_call_id: message.tool_calls[0].id,
    content: '{"total":20,"refunded":20}',
  });
}
