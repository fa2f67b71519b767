import { ServiceError } from "./errors";

export interface Reply {
  status: number;
  /** The body is empty unless the response is a JSON object. */
  body: Record<string, unknown>;
}

interface Call {
  method?: "POST";
  headers?: Record<string, string>;
  body?: string;
}

const TIMEOUT_MS = 10_000;

/** Every outgoing request of the Worker goes through here. `purpose` completes "the request for …" in an error. */
export async function fetchJson(url: string, purpose: string, call: Call = {}): Promise<Reply> {
  try {
    const response = await fetch(url, {
      ...call,
      // GitHub refuses a request without a User-Agent, and Workers add none.
      headers: { "User-Agent": "agentdiff-token-service", ...call.headers },
      // Following a redirect could carry the App's credentials to another host.
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    return { status: response.status, body: toObject(await response.text()) };
  } catch {
    throw new ServiceError(502, `GitHub did not answer the request for ${purpose}: run the job again later.`);
  }
}

export function unusableReplyError(reply: Reply, purpose: string): ServiceError {
  return new ServiceError(
    502,
    `GitHub gave no usable answer (HTTP ${reply.status}) to the request for ${purpose}: run the job again later.`,
  );
}

function toObject(text: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(text) };
  } catch {
    return {};
  }
}
