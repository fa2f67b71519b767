// The requests that the recorder itself makes of a server, which the agent never sees.
import { listOf, objectOf } from "../../../adapters/fields.js";
import type { Json, JsonObject } from "../../../core/json.js";
import { keyOf, LIST_TOOLS, type Message, messagesIn, messageText, type Request } from "./messages.js";

/** Some servers take only numbers as ids, and no client counts this far. */
const FIRST_ID = 2_000_000_000;
const MAX_PAGES = 100;

export class OwnRequests {
  private nextId = FIRST_ID;
  private readonly waiting = new Map<string, (reply: Message | undefined) => void>();
  private isClosed = false;

  constructor(private readonly send: (message: Message) => void) {}

  /** Resolves to the result, or to nothing if the server gives an error or ends. */
  async ask(method: string, params: JsonObject): Promise<JsonObject | undefined> {
    if (this.isClosed) return undefined;
    const [request] = messagesIn(messageText({ id: this.nextId++, method, params })) as [Request];
    const reply = await new Promise<Message | undefined>((resume) => {
      this.waiting.set(keyOf(request.id), resume);
      this.send(request);
    });
    return reply?.value.result ? objectOf(reply.value.result) : undefined;
  }

  /** Tells whether the message is the reply to one of these requests. */
  takes(message: Message): boolean {
    const resume = message.method ? undefined : this.waiting.get(keyOf(message.id));
    resume?.(message);
    return resume !== undefined;
  }

  close(): void {
    this.isClosed = true;
    for (const resume of this.waiting.values()) resume(undefined);
  }

  /** Repeats the messages with which the agent began its session. */
  async repeat(messages: readonly Message[]): Promise<void> {
    for (const message of messages) {
      if (message.id === undefined) this.send(message);
      else await this.ask(message.method!, message.params);
    }
  }

  /** `like` is a message of the agent's. A session without `initialize` needs its version in every request. */
  async listTools(like: Message): Promise<Json[] | undefined> {
    const envelope = Object.entries(objectOf(like.params._meta)).filter(([key]) =>
      /^io\.modelcontextprotocol\/(?:protocolVersion|client)/.test(key),
    );
    const meta: JsonObject = envelope.length ? { _meta: Object.fromEntries(envelope) } : {};
    return allTools((page) => this.ask(LIST_TOOLS, { ...meta, ...page }));
  }
}

/** Joins the pages of a list of tools. It resolves to nothing if one of them cannot be had. */
export async function allTools(
  pageAt: (params: JsonObject) => Promise<JsonObject | undefined> | JsonObject | undefined,
): Promise<Json[] | undefined> {
  const tools: Json[] = [];
  let cursor: Json | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await pageAt(cursor ? { cursor } : {});
    if (!page) return undefined;
    tools.push(...listOf(page.tools));
    cursor = page.nextCursor;
    if (!cursor) break;
  }
  return tools;
}
