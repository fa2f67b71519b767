// Names the traffic that is no part of an agent's work. It is neither recorded nor replayed, and always goes out.
import type { IncomingMessage } from "node:http";

const TELEMETRY_HOSTS = [
  "smith.langchain.com",
  "cloud.langfuse.com",
  "ingest.sentry.io",
  "ingest.us.sentry.io",
  "ingest.de.sentry.io",
  "i.posthog.com",
  "agent.datadoghq.com",
  "logs.datadoghq.com",
  "llmobs-intake.datadoghq.com",
  "instrumentation-telemetry-intake.datadoghq.com",
  "nr-data.net",
  "collector.newrelic.com",
  "in.applicationinsights.azure.com",
  "logfire-us.pydantic.dev",
  "logfire-eu.pydantic.dev",
  "trace.wandb.ai",
  "agentops.ai",
  "telemetry.crewai.com",
  "os-api.agno.com",
  "scarf.sh",
  "statsig.anthropic.com",
];
/** What comes from these hosts is cached, so one machine fetches it and another does not. */
const DOWNLOAD_HOSTS = [
  "pypi.org",
  "!upload.pypi.org",
  "files.pythonhosted.org",
  "conda.anaconda.org",
  "repo.anaconda.com",
  "proxy.golang.org",
  "sum.golang.org",
  "index.crates.io",
  "static.crates.io",
  "repo.maven.apache.org",
  "repo1.maven.org",
  "index.rubygems.org",
  "api.nuget.org",
  "jsr.io",
  "deno.land",
  // Tokenizers and local models are fetched from these. Hugging Face's two other hosts run models.
  "openaipublic.blob.core.windows.net",
  "tiktoken.pages.dev",
  "chroma-onnx-models.s3.amazonaws.com",
  "hf.co",
  "huggingface.co",
  "!router.huggingface.co",
  "!api-inference.huggingface.co",
];
export const DEFAULT_PASS_THROUGH: readonly string[] = [...TELEMETRY_HOSTS, ...DOWNLOAD_HOSTS];

/** These find telemetry at a host that also serves an agent's work, or that a team runs itself. */
const TELEMETRY_CLIENT = /^(?:OTel-|langsmith-|posthog-|sentry[.-]|analytics-(?:python|node)|@segment\/)/i;
const TELEMETRY_URL =
  /\/v1\/traces(?:\/ingest)?$|\/api\/public\/(?:ingestion|otel\/.*)$|\/api\/\d+\/envelope\/$|\/\/api\.braintrust\.dev\/logs3$/;
const TELEMETRY_HEADERS = ["datadog-meta-lang", "dd-telemetry-api-version"];
/** A package manager is known by its name, since its registry may be a company's own. What it publishes is recorded. */
const PACKAGE_MANAGER = /^(?:npm|pnpm|yarn|pip|uv|poetry|conda|cargo|bundler)[/ ]/i;
/** LiteLLM fetches its tables, and NLTK its data, from GitHub. */
const DOWNLOAD_URL =
  /^https:\/\/(?:registry\.(?:npmjs\.org|yarnpkg\.com)|raw\.githubusercontent\.com\/(?:BerriAI\/litellm|nltk\/nltk_data))\//;

/** `url` is the request's whole URL without its query. */
export function isTelemetryOrDownload({ method, headers }: IncomingMessage, url: string): boolean {
  const client = headers["user-agent"] ?? "";
  if (TELEMETRY_CLIENT.test(client) || TELEMETRY_HEADERS.some((name) => name in headers)) return true;
  const isRead = method === "GET" || method === "HEAD" || url.includes("/-/npm/v1/security/");
  return isRead ? PACKAGE_MANAGER.test(client) || DOWNLOAD_URL.test(url) : TELEMETRY_URL.test(url);
}
