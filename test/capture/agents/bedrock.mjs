// A tool loop on Bedrock's ConverseStream, with AWS's own client.
import { BedrockRuntimeClient, ConverseStreamCommand } from "@aws-sdk/client-bedrock-runtime";

const { env } = process;
const client = new BedrockRuntimeClient({
  endpoint: env.BEDROCK_URL,
  region: "us-east-1",
  credentials: { accessKeyId: "dummy", secretAccessKey: "dummy" },
});
const request = {
  modelId: "us.anthropic.claude-sonnet-4-20250514-v1:0",
  system: [{ text: env.PROMPT ?? "You handle refunds." }],
  messages: [{ role: "user", content: [{ text: "Refund O-7781." }] }],
  toolConfig: { tools: [{ toolSpec: { name: "refund", inputSchema: { json: { type: "object" } } } }] },
};

async function ask() {
  const blocks = [];
  for await (const event of (await client.send(new ConverseStreamCommand(request))).stream) {
    const { contentBlockIndex: at, start, delta } = event.contentBlockStart ?? event.contentBlockDelta ?? {};
    if (start) blocks[at] = { toolUse: { ...start.toolUse, input: "" } };
    if (delta?.toolUse) blocks[at].toolUse.input += delta.toolUse.input;
    if (delta?.text) blocks[at] = { text: (blocks[at]?.text ?? "") + delta.text };
  }
  for (const { toolUse } of blocks) if (toolUse) toolUse.input = JSON.parse(toolUse.input);
  return blocks;
}

for (;;) {
  const content = await ask();
  const calls = content.flatMap(({ toolUse }) => toolUse ?? []);
  if (!calls.length) {
    console.log(content[0].text);
    break;
  }
  const results = calls.map(({ toolUseId, input }) => ({
    toolResult: { toolUseId, content: [{ json: { paid: input.amount } }] },
  }));
  request.messages.push({ role: "assistant", content }, { role: "user", content: results });
}
