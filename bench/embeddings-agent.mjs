// The agent of embeddings.mjs. It embeds the chunks in chunks.json, asks a model, and prints a digest of the replies.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

const [provider, size, encoding] = [process.argv[2], Number(process.argv[3]), process.argv[4]];
const { OPENAI_BASE_URL, GOOGLE_GEMINI_BASE_URL, OLLAMA_HOST } = process.env;
const chunks = JSON.parse(readFileSync("chunks.json", "utf8"));

async function post(url, body) {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

function embed(input) {
  if (provider === "openai")
    return post(`${OPENAI_BASE_URL}/embeddings`, { model: "embedder", input, encoding_format: encoding });
  if (provider === "ollama") return post(`${OLLAMA_HOST}/api/embed`, { model: "embedder", input });
  const requests = input.map((text) => ({ model: "models/embedder", content: { parts: [{ text }] } }));
  const url = `${GOOGLE_GEMINI_BASE_URL}/v1beta/models/embedder`;
  return size > 1 ? post(`${url}:batchEmbedContents`, { requests }) : post(`${url}:embedContent`, requests[0]);
}

const batches = Array.from({ length: Math.ceil(chunks.length / size) }, (_, i) =>
  chunks.slice(i * size).slice(0, size),
);
const replies = [];
if (process.argv.includes("concurrent")) {
  const waiting = [...batches.keys()].sort(() => Math.random() - 0.5);
  const work = async () => {
    for (let i = waiting.pop(); i !== undefined; i = waiting.pop()) replies[i] = await embed(batches[i]);
  };
  await Promise.all(Array.from({ length: 8 }, work));
} else for (const batch of batches) replies.push(await embed(batch));

const messages = [{ role: "user", content: `Answer from these:\n${chunks.slice(-3).join("\n")}` }];
await post(`${OPENAI_BASE_URL}/chat/completions`, { model: "gpt-4o-mini", messages });
console.log(createHash("sha256").update(replies.join()).digest("hex").replace(/\d/g, "x"));
