// Small Node services, laid out as real ones are, each with the `[service]` table that `init` must write for it.

const MODEL = `import OpenAI from "openai";

const openai = new OpenAI();

export async function complete(messages) {
  const system = { role: "system", content: "You handle refunds." };
  const { choices } = await openai.chat.completions.create({ model: "gpt-4o-mini", messages: [system, ...messages] });
  return choices[0].message.content;
}
`;
const manifest = (...names) => ({
  "package.json": { type: "module", dependencies: Object.fromEntries(names.map((name) => [name, "*"])) },
});
const url = (path) => `http://127.0.0.1:{{port}}${path}`;
const env = { PORT: "{{port}}" };

export const NODE_SERVICES = {
  "Express with a router and a controller": {
    files: {
      ...manifest("express", "openai"),
      "public/page.js": 'axios.post("/wrong", { message });\n',
      "src/llm.js": MODEL,
      "src/index.js": `import app from "./app.js";

const port = process.env.PORT || 5000;
app.listen(port, () => console.log("Listening."));
`,
      "src/app.js": `import express from "express";
import chatRoutes from "./routes/chat.routes.js";

const app = express();
app.use(express.json());
app.use("/api/chat", chatRoutes);
app.post("/contact", (req, res) => {
  res.json({ message: req.body.message });
});
export default app;
`,
      "src/routes/chat.routes.js": `import { Router } from "express";
import * as controller from "../controllers/chat.js";

const router = Router();
const log = (req, res, next) => next();
router.post("/", log, controller.send);
export default router;
`,
      "src/controllers/chat.js": `import { complete } from "../llm.js";

const chats = {};

export const send = async (req, res) => {
  const { message, sessionId = "none" } = req.body;
  if (!message) return res.status(400).json({ text: "Say something." });
  const chat = (chats[sessionId] ??= []);
  chat.push({ role: "user", content: message });
  const reply = await complete(chat);
  chat.push({ role: "assistant", content: reply });
  res.json({ reply });
};
`,
    },
    service: {
      command: "node src/index.js",
      env,
      url: url("/api/chat"),
      body: { message: "{{input}}", sessionId: "{{session}}" },
      output: "reply",
    },
  },
  "Hono in TypeScript, with a schema": {
    files: {
      ...manifest("hono", "ai", "@ai-sdk/openai", "zod", "tsx"),
      "src/index.ts": `import { openai } from "@ai-sdk/openai";
import { serve } from "@hono/node-server";
import { streamText } from "ai";
import { Hono } from "hono";
import { z } from "zod";

const Body = z.object({
  messages: z.array(z.object({ role: z.enum(["user", "assistant"]), content: z.string() })),
});
const app = new Hono().basePath("/v1");

app.post("/", async (c) => {
  const body = Body.parse(await c.req.json());
  const model = openai.chat("gpt-4o-mini");
  return streamText({ model, system: "You handle refunds.", messages: body.messages }).toTextStreamResponse();
});

serve({ fetch: app.fetch, port: Number(process.env.API_PORT ?? 3000) });
`,
    },
    service: {
      command: "npx tsx src/index.ts",
      env: { API_PORT: "{{port}}" },
      url: url("/v1"),
      body: { messages: "{{messages}}" },
    },
  },
  "Fastify with a plug-in, on a fixed port": {
    files: {
      ...manifest("fastify", "openai"),
      "llm.js": MODEL,
      "server.js": `import Fastify from "fastify";
import { support } from "./plugins/support/index.js";

const app = Fastify();
app.register(support, { prefix: "/support" });
await app.listen({ host: "127.0.0.1", port: 18431 });
`,
      "plugins/support/index.js": `import { complete } from "../../llm.js";

export async function support(fastify) {
  fastify.post("/answer", async (request) => {
    const answer = await complete([{ role: "user", content: request.body.prompt }]);
    return { answer, model: "gpt-4o-mini" };
  });
}
`,
    },
    service: {
      command: "node server.js",
      url: "http://127.0.0.1:18431/support/answer",
      body: { prompt: "{{input}}" },
      output: "answer",
    },
  },
  "Next.js with the AI SDK": {
    files: {
      ...manifest("next", "react", "react-dom", "ai", "@ai-sdk/openai"),
      "src/app/api/auth/route.js": "export const POST = () => new Response();\n",
      "src/app/(shop)/api/chat/route.js": `import { openai } from "@ai-sdk/openai";
import { convertToModelMessages, streamText } from "ai";

export async function POST(req) {
  const { messages } = await req.json();
  const result = streamText({
    model: openai.chat("gpt-4o-mini"),
    system: "You handle refunds.",
    messages: await convertToModelMessages(messages),
  });
  return result.toUIMessageStreamResponse();
}
`,
    },
    service: {
      command: "npx next dev --port {{port}}",
      env: { NEXT_TELEMETRY_DISABLED: "1" },
      url: url("/api/chat"),
      body: { messages: "{{ui_messages}}" },
      event: "text-delta",
      output: "delta",
    },
  },
  "node:http": {
    files: {
      ...manifest("openai"),
      "llm.js": MODEL,
      "server.js": `import http from "node:http";
import { json } from "node:stream/consumers";
import { complete } from "./llm.js";

const { PORT = 8080 } = process.env;
const server = http.createServer(async (req, res) => {
  if (req.url === "/health") return res.end("ok");
  if (req.method === "POST" && req.url === "/turn") {
    const body = await json(req);
    res.end(JSON.stringify({ output: await complete(body.messages) }));
  }
});
server.listen(PORT);
`,
    },
    service: {
      command: "node server.js",
      env,
      url: url("/turn"),
      body: { messages: "{{messages}}" },
      output: "output",
    },
  },
};
