// The Vercel AI SDK on Anthropic.
// usage: node ai-anthropic.mjs [stream]
import { anthropic } from "@ai-sdk/anthropic";
import { finalAnswer } from "./ai-loop.mjs";

console.log(await finalAnswer(anthropic("claude-haiku-4-5")));
