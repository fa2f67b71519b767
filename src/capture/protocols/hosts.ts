import { isOrigin } from "../../core/api-requests.js";
import type { HttpRequest } from "../../core/schemas/cassette.js";
import { isProvider } from "../transports/http/upstreams.js";

/** These servers serve models and nothing else, so no request to them is a tool's doing. */
const MODEL_HOSTS = [
  String.raw`bedrock-(?:runtime|mantle)[\w.-]*\.(?:amazonaws\.com(?:\.cn)?|api\.aws)`,
  String.raw`(?:openai|(?:services|models|inference)\.ai)\.azure\.(?:com|us|cn)`,
  String.raw`api\.(?:openai|anthropic|cohere|deepinfra|deepseek|groq|voyageai)\.com`,
  String.raw`api\.(?:cerebras|cohere|fireworks|mistral|moonshot|perplexity|sambanova|together|x)\.ai`,
  String.raw`api\.together\.xyz|openrouter\.ai|ai-gateway\.vercel\.sh|router\.huggingface\.co|models\.github\.ai`,
];
const MODEL_ORIGIN = new RegExp(String.raw`^https://(?:[^/]*\.)?(?:${MODEL_HOSTS.join("|")})(?::\d+)?$`);
/** Vertex AI has other services too, such as vector search. Its models are under their publishers. */
const VERTEX_ORIGIN = /^https:\/\/(?:[\w-]+-)?aiplatform\.(?:\w+\.rep\.)?googleapis\.com$/;

/** Tells whether a request goes to a provider of models, by its name or by its origin. */
export function isAtProvider({ upstream, path }: HttpRequest): boolean {
  if (!isOrigin(upstream)) return isProvider(upstream);
  return MODEL_ORIGIN.test(upstream) || (VERTEX_ORIGIN.test(upstream) && path.includes("/publishers/"));
}
