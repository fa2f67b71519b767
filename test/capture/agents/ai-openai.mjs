// The Vercel AI SDK on OpenAI, where it uses the Responses API.
// usage: node ai-openai.mjs [stream]
import { openai } from "@ai-sdk/openai";
import { finalAnswer } from "./ai-loop.mjs";

console.log(await finalAnswer(openai("gpt-4o-mini")));
