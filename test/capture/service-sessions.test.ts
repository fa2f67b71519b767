import { expect, test } from "vitest";
import { Sessions } from "../../src/capture/service/sessions.js";
import { conversing, serviceSource, serviceTable, TURNS } from "../support/service.js";

const message = (content, i) => ({ role: i % 2 ? "assistant" : "user", content });
const callAt = (start, ...texts) => ({
  start,
  request: {
    kind: "http",
    upstream: "openai",
    method: "POST",
    path: "/chat/completions",
    body: { model: "m", messages: texts.map(message) },
  },
});

/** Makes a run that only says "Hi", and then this one. Its turn N begins at the time 10 N. */
function afterGreeting(users, ...exchanges) {
  const sessions = new Sessions(() => {});
  sessions.refuseShared([{ user: "Hi", start: 0 }], { exchanges: [callAt(1, "Hi")] });
  const turns = users.map((user, i) => ({ user, start: 10 * (i + 1) }));
  return () => sessions.refuseShared(turns, { exchanges });
}

test("a first turn that goes on from the run before is refused", () => {
  expect(afterGreeting(["Hi"], callAt(11, "Hi", "Hello.", "Hi"))).toThrow("its runs share a session");
});

test.each([
  [
    "its input holds a conversation",
    [JSON.stringify({ messages: ["Hi", "Hello.", "Refund."].map(message) })],
    callAt(11, "Hi", "Hello.", "Refund."),
  ],
  ["its first turn needed no model", ["Hi", "Refund."], callAt(21, "Hi", "Hello.", "Refund.")],
  ["it has one more message", ["Hi"], callAt(11, "Hi", "Context: none.")],
])("a run that only begins as the one before is not refused, if %s", (_, users, call) => {
  expect(afterGreeting(users, call)).not.toThrow();
});

test("a service that keeps its own id for a session, and sends the model no history, is only warned of", async () => {
  const p = await conversing(`${serviceTable()}[scenario.refund]\n${TURNS}`, {
    "service.mjs": serviceSource({ before: "delete sessions[session];" }).replace("{ reply }", "{ reply, chat_id: 7 }"),
  });
  expect((await p.run(0, "record --runs 1")).stderr).toContain("No model call of a later turn holds the first");
});

test("a service's own rate limit is an error, and no failure of the agent", async () => {
  const p = await conversing(`${serviceTable()}[scenario.refund]\n${TURNS}`, {
    "service.mjs": serviceSource({
      before: 'if (sessions[session]) return response.writeHead(429).end("Slow down.");',
    }),
  });
  const { stdout, stderr } = await p.run(2, "run --runs 1");
  expect(stdout + stderr).toContain("The service limits the rate of turns");
});
