import { afterEach, expect, test, vi } from "vitest";
import { Conversation } from "../../src/capture/conversation/conversation.js";
import { Stopwatch } from "../../src/capture/process/timers.js";

afterEach(() => vi.useRealTimers());

test("only the agent's time counts toward a conversation's time limit", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "performance"] });
  // A turn begins at a whole millisecond, which a clock that stands still must be at.
  vi.spyOn(performance, "timeOrigin", "get").mockReturnValue(0);
  const pass = async (ms) => void vi.advanceTimersByTime(ms);
  const simulator = { maxTurns: 2, nextMessage: () => pass(5000).then(() => "Yes.") };
  const [conversation, clock] = [new Conversation(["Hi."], simulator), new Stopwatch()];
  for await (const _ of conversation.messages(new AbortController().signal, clock, () => pass(3000))) {
    await pass(100);
    conversation.reply("Done.");
  }
  expect([conversation.turns.length, clock.elapsedMs]).toEqual([2, 200]);
});
