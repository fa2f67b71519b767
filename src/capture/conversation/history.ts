import { readRuns } from "../../adapters/registry.js";
import { undefinedIfUserError } from "../../core/errors.js";
import { isObject, type Json, type JsonObject, stringifyJson } from "../../core/json.js";
import { unwrap } from "../../engine/failures.js";

/** Holds the messages that a function is given in each turn of a conversation. */
export class History {
  messages: JsonObject[] = [];
  /** This is set once the function has returned messages, which may show its tool calls. */
  hasOwnMessages = false;

  withUserMessage(content: string): JsonObject[] {
    this.messages = [...this.messages, { role: "user", content }];
    return this.messages;
  }

  /** Adds what the function returned, and gives its text. It may be a reply, the new messages, or all of them. */
  addReply(returned: Json): string {
    const list = isObject(returned) && "messages" in returned ? returned.messages : returned;
    const own = Array.isArray(list) && list.length > 0 && list.every(isMessage) ? (list as JsonObject[]) : undefined;
    if (!own) {
      const content = typeof returned === "string" ? returned : (answerIn(returned) ?? stringifyJson(returned));
      this.messages = [...this.messages, { role: "assistant", content }];
      return content;
    }
    this.hasOwnMessages = true;
    // A function may put a system prompt before the history, and would put a second one before the next.
    const withoutPrompts = own.filter(({ role, type }) => !/^(?:system|developer)$/.test(String(role ?? type)));
    this.messages = own.some(isUserMessage) ? withoutPrompts : [...this.messages, ...withoutPrompts];
    return answerIn(this.messages) ?? "";
  }
}

function isMessage(item: Json): boolean {
  if (!isObject(item)) return false;
  const isItem = typeof item.type === "string" && ["content", "call_id", "summary"].some((key) => key in item);
  return typeof item.role === "string" || isItem;
}

/** Anthropic and Gemini send a tool's result as a message of the user's. */
function isUserMessage({ role, type, content, parts }: JsonObject): boolean {
  const blocks = [content ?? parts ?? []].flat();
  const isResult = (block: Json): boolean =>
    isObject(block) &&
    (block.type === "tool_result" || Object.keys(block).some((key) => /Result$|_?response$/i.test(key)));
  return (role === "user" || type === "human") && !blocks.some(isResult);
}

/** Returns the answer of a value in a trace format, such as a list of messages or a model's response. */
function answerIn(value: Json): string | undefined {
  try {
    const answer = unwrap(readRuns(value, { onWarning: () => {} }).at(-1)?.final_output ?? null) ?? "";
    return typeof answer === "string" ? answer : stringifyJson(answer);
  } catch (error) {
    return undefinedIfUserError(error);
  }
}
