// Makes calls in the background with OpenAI's and Google's own clients, and gets their replies by polls or streams.
const PENDING = ["queued", "in_progress"];

if (process.argv.includes("gemini")) {
  const { GoogleGenAI } = await import("@google/genai");
  const { interactions } = new GoogleGenAI({});
  let reply = await interactions.create({ model: "gemini-2.5-flash", input: "Close A-1.", background: true });
  while (PENDING.includes(reply.status)) reply = await interactions.get(reply.id);
  const [{ id, name }] = reply.steps.filter(({ type }) => type === "function_call");
  const stream = await interactions.create({
    model: "gemini-2.5-flash",
    previous_interaction_id: reply.id,
    input: [{ type: "function_result", call_id: id, name, result: "ok" }],
    stream: true,
  });
  for await (const { delta } of stream) process.stdout.write(delta?.text ?? "");
} else {
  const { default: OpenAI } = await import("openai");
  const { responses } = new OpenAI();
  let reply = await responses.create({ model: "gpt-4o-mini", input: "Close A-1.", background: true });
  while (PENDING.includes(reply.status)) reply = await responses.retrieve(reply.id);
  for (let i = 0; i < Number(process.env.MORE_POLLS ?? 0); i++) await responses.retrieve(reply.id);
  const input = reply.output.map(({ call_id }) => ({ type: "function_call_output", call_id, output: "ok" }));
  const next = { model: "gpt-4o-mini", previous_response_id: reply.id, input, background: true, stream: true };
  let created;
  for await (const event of await responses.create(next)) created ??= event;
  const rest = await responses.retrieve(created.response.id, { stream: true, starting_after: created.sequence_number });
  for await (const { response } of rest) console.log(response.output[0].content[0].text);
}
