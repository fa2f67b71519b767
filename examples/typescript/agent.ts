import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { tool } from "agentdiff/sdk";
import OpenAI from "openai";

interface Arguments {
  order: string;
  amount?: number;
}

const tools: Record<string, (args: Arguments) => unknown> = {
  get_order: ({ order }) => ({ order, total: 20 }),
  // It moves money, so it is wrapped: a replay gives back its recorded result, and does not run it.
  refund: tool("refund", ({ amount }: Arguments) => ({ refunded: amount, receipt: randomUUID() })),
};

const offered = Object.entries({
  get_order: { order: { type: "string" } },
  refund: { order: { type: "string" }, amount: { type: "number" } },
}).map(
  ([name, properties]): OpenAI.ChatCompletionTool => ({
    type: "function",
    function: { name, parameters: { type: "object", properties } },
  }),
);

export async function run(task = "Refund order O-7781."): Promise<string | null> {
  const prompt = readFileSync(new URL("prompt.txt", import.meta.url), "utf8");
  const messages: OpenAI.ChatCompletionMessageParam[] = [
    { role: "system", content: `${prompt}Today is ${new Date().toDateString()}.` },
    { role: "user", content: task },
  ];
  const client = new OpenAI();
  for (;;) {
    const { choices } = await client.chat.completions.create({ model: "gpt-4o-mini", messages, tools: offered });
    const { message } = choices[0]!;
    messages.push(message);
    if (!message.tool_calls) return message.content;
    for (const call of message.tool_calls.filter((one) => one.type === "function")) {
      const result = await tools[call.function.name]!(JSON.parse(call.function.arguments));
      messages.push({ role: "tool", tool_call_id: call.id, content: JSON.stringify(result) });
    }
  }
}
