// A webhook's URL is its password, so no message and no file holds any part of it.
import { setTimeout as sleep } from "node:timers/promises";
import { counted } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { markdownText } from "../../reporters/safe-text.js";
import type { DriftEvent } from "./schema.js";
import type { Warnings } from "./warnings.js";

const TIMEOUT_MS = 5000;
const RETRY_DELAYS_MS = [0, 200, 1000];
/** When every try has failed, nothing is sent for this long. */
const BACK_OFF_MS = 60_000;
const MAX_QUEUED_EVENTS = 1000;

export function webhookUrl(text: string | undefined): URL | undefined {
  if (text === undefined) return undefined;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new UserError("The webhook must be an http or https URL, with no user name or password before its host.");
}

/** Events leave `events`, which is part of the state, in order and only once the webhook has accepted them. */
export class Outbox {
  private sending?: Promise<void>;
  private failedAt = 0;

  constructor(
    private readonly events: DriftEvent[],
    private readonly url: URL | undefined,
    private readonly warnings: Warnings,
  ) {}

  get size(): number {
    return this.url ? this.events.length : 0;
  }

  add(events: readonly DriftEvent[]): void {
    if (this.url) this.events.push(...events);
    // The first event is never dropped, since it may be being sent.
    if (this.events.splice(1, this.events.length - MAX_QUEUED_EVENTS).length)
      this.warnings.warn(
        "outbox",
        `the webhook is ${MAX_QUEUED_EVENTS} events behind, so older ones were only printed.`,
      );
  }

  /** Sends in the background, so that a slow webhook does not hold up the reading. */
  send(): void {
    if (this.sending || Date.now() - this.failedAt < BACK_OFF_MS) return;
    this.sending = this.sendAll().finally(() => {
      this.sending = undefined;
    });
  }

  async finish(): Promise<void> {
    await (this.sending ?? this.sendAll());
  }

  private async sendAll(): Promise<void> {
    while (this.url && this.events[0]) {
      let problem: string | undefined;
      for (const pause of RETRY_DELAYS_MS) {
        await sleep(pause);
        problem = await post(this.events[0], this.url);
        if (!problem) break;
      }
      if (problem) {
        this.failedAt = Date.now();
        this.warnings.warn(
          "webhook",
          `the webhook ${problem}. The state keeps ${counted(this.size, "event")} to send later.`,
        );
        return;
      }
      this.events.shift();
    }
  }
}

/** Returns what went wrong, or undefined if the event was delivered. */
async function post(event: DriftEvent, url: URL): Promise<string | undefined> {
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ ...event, text: chatText(`agentdiff, ${event.baseline}: ${event.message}`) }),
      // A followed redirect would turn into a GET, whose success would be mistaken for a delivery.
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await response.body?.cancel();
    return response.ok ? undefined : `answered ${response.status}`;
  } catch (error) {
    const { name, cause } = error as Error & { cause?: NodeJS.ErrnoException };
    return name === "TimeoutError" ? "did not answer in time" : `could not be reached (${cause?.code ?? name})`;
  }
}

/** Escapes the `text` field, which chat services display. Slack acts on `<!channel>` and on links even inside code. */
function chatText(text: string): string {
  return markdownText(text).replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("@", "@\u200b");
}
