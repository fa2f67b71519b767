// Calls an OpenAI-compatible server for the judge or a simulated user.
// The client retries 408, 409, 429 and 5xx twice, and honours Retry-After.

import OpenAI from "openai";
import { objectOf } from "../adapters/fields.js";
import { tokensOf } from "../adapters/usage.js";
import { clip } from "../core/display.js";
import type { Environment } from "../core/environment.js";
import { Interruption, UserError } from "../core/errors.js";
import { type Json, valueAt } from "../core/json.js";
import { costOf } from "../core/pricing/prices.js";
import type { Redactor } from "../core/redaction/redactor.js";
import type { EndpointSettings } from "../core/schemas/judge.js";
import type { Settings } from "../core/schemas/settings.js";
import { withTimeLimit } from "./process/timers.js";

const OPENAI = "https://api.openai.com/v1";
const DEFAULT_TIMEOUT_SECONDS = 120;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface ChatMessage {
  role: "system" | "user" | "assistant";
  content: string;
}

/** An error names the model by its role, and each of its settings with this prefix. */
interface Role {
  name: string;
  keyPrefix: string;
}

interface EndpointContext {
  env: Environment;
  redactor: Redactor;
  interrupted: AbortSignal;
  pricing: Settings["pricing"];
}

export interface Reply {
  text: string;
  /** This is true if the server's token limit ended the reply. */
  isCut: boolean;
  /** The cost is in US dollars, and is unset if the model's price is unknown. */
  cost: number | undefined;
}

/**
 * Gives a `fetch` that also waits for the body, since the client retries nothing once `fetch` has resolved. It aborts
 * after `ms`, which the client retries as a time-out.
 */
function fetchWholeWithin(ms: number): typeof fetch {
  return (url, init) =>
    withTimeLimit(ms, async (timeout) => {
      const signal = AbortSignal.any(init?.signal ? [timeout, init.signal] : [timeout]);
      const response = await fetch(url, { ...init, signal });
      await response.clone().arrayBuffer();
      return response;
    });
}

export class ChatEndpoint {
  readonly url: string;
  private readonly keyVariable: string | undefined;
  private readonly client: OpenAI;

  constructor(
    private readonly settings: EndpointSettings,
    private readonly role: Role,
    private readonly context: EndpointContext,
  ) {
    const [{ env, redactor }, { name, keyPrefix }] = [context, role];
    const { base_url, key_variable, timeout = DEFAULT_TIMEOUT_SECONDS } = settings;
    this.url = base_url ?? (env.OPENAI_BASE_URL?.trim() || env.OPENAI_API_BASE?.trim() || OPENAI);
    if (!URL.canParse(this.url) || new URL(this.url).username)
      throw new UserError(
        `The ${name}'s server must be a URL with no user or password. Give a key with ${keyPrefix}key_variable.`,
      );
    // OpenAI's key must not go to another server unasked.
    this.keyVariable = key_variable ?? (base_url && base_url !== OPENAI ? undefined : "OPENAI_API_KEY");
    const key = env[this.keyVariable ?? ""]?.trim();
    if (!key && (key_variable || this.url === OPENAI))
      throw new UserError(
        `The ${name} needs a key, and ${this.keyVariable} is not set. Set it, or ${keyPrefix}base_url.`,
      );
    if (key) redactor.learn(key);
    this.client = new OpenAI({
      baseURL: this.url,
      apiKey: key || "none",
      defaultHeaders: key ? {} : { authorization: null },
      organization: (!base_url && env.OPENAI_ORG_ID) || null,
      project: (!base_url && env.OPENAI_PROJECT_ID) || null,
      // The client's own timer would drop a paid answer that came while this process was busy.
      timeout: LONGEST_TIMER_MS,
      fetch: fetchWholeWithin(timeout * 1000),
      logLevel: "off",
    });
  }

  async ask(model: string, messages: ChatMessage[], stop?: AbortSignal): Promise<Reply> {
    const { redactor, interrupted, pricing } = this.context;
    // Reasoning models refuse any temperature but their own, so none is sent unless it is set.
    const request = { model, messages, temperature: this.settings.temperature };
    // Each call gets its own signal, since the client leaves a listener on the one that it is given.
    const signal = AbortSignal.any(stop ? [interrupted, stop] : [interrupted]);
    const body = (await this.client.chat.completions.create(request, { signal }).catch((error) => {
      throw interrupted.aborted ? new Interruption(interrupted.reason) : this.failure(error);
    })) as unknown as Json;
    const message = valueAt(body, ["choices", 0, "message"]);
    const complaint = valueAt(body, ["error", "message"]) ?? "it did not answer with a chat completion";
    if (!message) throw this.failure(new Error(String(complaint)));
    const { content, refusal } = objectOf(message);
    const parts = Array.isArray(content) ? content.map((part) => valueAt(part, ["text"])) : [content ?? refusal];
    const tokens = tokensOf(valueAt(body, ["usage"]));
    return {
      text: redactor.text(parts.filter((part) => typeof part === "string").join("")),
      isCut: valueAt(body, ["choices", 0, "finish_reason"]) === "length",
      cost: tokens && (tokens.estimated_cost_usd ?? costOf(model, tokens, pricing)),
    };
  }

  private failure({ message, status, cause }: Error & { status?: number }): UserError {
    const [{ redactor }, { name, keyPrefix }] = [this.context, this.role];
    const code = valueAt(cause as Json, ["code"]) ?? (cause as { cause?: { code?: string } })?.cause?.code;
    const fix =
      status === 401 || status === 403
        ? this.keyVariable
          ? `Check ${this.keyVariable}.`
          : `Name its key's variable in ${keyPrefix}key_variable.`
        : `Check ${keyPrefix}base_url and model.`;
    const what = clip(redactor.text(message), 300).replace(/\.$/, "");
    return new UserError(
      `The ${name} at ${redactor.text(this.url)} failed: ${what}${code ? ` (${code})` : ""}. ${fix}`,
    );
  }
}
