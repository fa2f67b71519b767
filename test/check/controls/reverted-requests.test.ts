import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { agent, agentdiff, completion, KEY, read, server } from "../../support/capture.js";
import { inFolder } from "../../support/cli.js";
import { controlsFor, variablesFor } from "../../support/controls.js";
import { scenario } from "../../support/shop.js";

const PROTOCOLS = {
  chat: {
    request: `[env.OPENAI_BASE_URL + "/chat/completions", { model, tools, ...more,
      messages: [{ role: "system", content: system }, { role: "user", content: "Hi." }, ...said.flatMap((text) => [
        { role: "assistant", content: text }, { role: "tool", tool_call_id: "c", content: text }])] }]`,
    reply: (text) => completion(text),
  },
  responses: {
    request: `[env.OPENAI_BASE_URL + "/responses", { model, tools, ...more, instructions: system,
      input: [{ role: "user", content: "Hi." }, ...said.flatMap((text) => [
        { type: "reasoning", summary: [{ text }] }, { type: "function_call_output", call_id: "c", output: text }])] }]`,
    reply: (text) => ({ output: [{ type: "message", role: "assistant", content: [{ type: "output_text", text }] }] }),
  },
  anthropic: {
    request: `[env.ANTHROPIC_BASE_URL + "/v1/messages", { model, tools, ...more, system: [{ type: "text", text: system }],
      messages: [{ role: "user", content: "Hi." }, ...said.flatMap((text) => [{ role: "assistant", content: text },
        { role: "user", content: [{ type: "tool_result", tool_use_id: "c", content: text }] }])] }]`,
    reply: (text) => ({ content: [{ type: "text", text }] }),
  },
  gemini: {
    request: `[env.GOOGLE_GEMINI_BASE_URL + "/v1beta/models/" + model + ":generateContent", {
      tools: [{ functionDeclarations: tools }], generationConfig: more, systemInstruction: { parts: [{ text: system }] },
      contents: [{ role: "user", parts: [{ text: "Hi." }] }, ...said.flatMap((text) => [{ role: "model", parts: [{ text }] },
        { role: "user", parts: [{ functionResponse: { name: "look", response: { text } } }] }])] }]`,
    reply: (text) => ({ candidates: [{ content: { role: "model", parts: [{ text }] } }] }),
  },
};

/** Records one agent, and looks for a control of another. `model.says` is what the model answers. */
async function changed(before, after, { config = "", reply = completion, runs = 1 } = {}) {
  const model = await server(({ body }) => reply(model.says(body)));
  model.says = () => "Done.";
  inFolder({ "agent.mjs": agent(before), "agentdiff.toml": scenario("refund") + config });
  const recording = await agentdiff(`record --runs ${runs}`, variablesFor(model));
  expect(recording.code, recording.stderr).toBe(0);
  writeFileSync("agent.mjs", agent(after));
  const control = await (await controlsFor(model)).find();
  const sentBy = async (work) => {
    model.requests.length = 0;
    await work();
    return model.requests.map(({ url, body }) => ({ url, body }));
  };
  return {
    model,
    control,
    sentByControl: () => sentBy(() => control.run(0)),
    sentByOldAgent() {
      writeFileSync("agent.mjs", agent(before));
      return sentBy(() => agentdiff("record --runs 1", variablesFor(model)));
    },
  };
}

test.each(Object.keys(PROTOCOLS))("puts everything back in %s, also off the recorded path", async (name) => {
  const { request, reply } = PROTOCOLS[name];
  const source = (values) => `const [system, model, tools, more] = ${JSON.stringify(values)}; const said = [];
    for (;;) {
      const [url, body] = ${request};
      const answer = await new Promise((done) => http.request(url, { method: "POST" }, done).end(JSON.stringify(body)));
      if (String(await answer.toArray()).includes("Done.")) break;
      said.push("Be generous.");
    }`;
  const { model, control, sentByControl, sentByOldAgent } = await changed(
    source(["You refund.\n\nCheck first.\nBe brief.", "m-2024-08-06", [{ name: "look" }], { temperature: 0 }]),
    source([
      "Be generous.\nYou refund.\n\nBe brief.",
      "m-2024-11-20",
      [{ name: "look", description: "x" }],
      { top_p: 1 },
    ]),
    { reply },
  );
  expect(control.description).toMatch(/^today's code with the recorded .*system prompt.* put back$/);
  model.says = () => (model.requests.length < 3 ? "More." : "Done.");
  const sent = await sentByControl();
  expect(sent).toHaveLength(3);
  expect(sent).toEqual(await sentByOldAgent());
});

const [SYSTEM, USER] = ["system", "user"].map((role) => (text) => `{ role: "${role}", content: "${text}" }`);
test.each([
  ["an added message", [SYSTEM("A"), USER("Hi.")], [SYSTEM("B"), SYSTEM("A!"), USER("Hi.")]],
  ["a removed message", [SYSTEM("A"), USER("Hi.")], [USER("Hi.")]],
  ["an emptied prompt", [SYSTEM("A"), USER("Hi.\\n\\nBye.")], [SYSTEM(""), USER("Hi.\\n\\nBye.")]],
  ["a repeated line", [SYSTEM("A\\nNo.\\nB\\nNo.")], [SYSTEM("A\\nNo.\\nB\\nYes.\\nC\\nYes.\\nNo.\\nNo.")]],
  ["one change in two messages", [SYSTEM("A\\nB"), USER("A\\nB")], [SYSTEM("A"), USER("A")]],
  ["a number", [SYSTEM("Refund up to 200.\\r\\nBye.")], [SYSTEM("Refund up to 2000.\\r\\nBye.")]],
])("reverts %s", async (_, before, after) => {
  const { sentByControl, sentByOldAgent } = await changed(`await ask([${before}]);`, `await ask([${after}]);`);
  expect(await sentByControl()).toEqual(await sentByOldAgent());
});

test("keeps the run's own times, ids and secrets, also on a line that changed or moved", async () => {
  const source = (lines) => `const [id, now] = [randomUUID(), new Date().toISOString()];
    fs.writeFileSync("own.txt", id + " " + now); await ask(\`${lines.join("\\n").replace(/<(.*?)>/g, (_, code) => `\${${code}}`)}\`);`;
  const { sentByControl } = await changed(
    source(["Now: <now>", "Hi.", "Key <env.OPENAI_API_KEY>", "Case <id>: be brief.", "Help.", "Ref <id>"]),
    source([
      "Hi.",
      "Key <env.OPENAI_API_KEY>",
      "Case <id>: be generous.",
      "Help.",
      "Ref <id>",
      "Time: <now>",
      "<randomUUID()>",
    ]),
    { runs: 2 },
  );
  const [{ body }] = await sentByControl();
  const [id, now] = read("own.txt").split(" ");
  expect(body.messages[0].content).toBe(`Now: ${now}\nHi.\nKey ${KEY}\nCase ${id}: be brief.\nHelp.\nRef ${id}`);
});

test("reverts one agent of two that now have the same parameter", async () => {
  const source = (temperature, rule) =>
    `await ask("Plan.", { temperature: 1 }); await ask("Act.", { temperature: ${temperature} }); await ask("${rule}");`;
  const { control, sentByControl, sentByOldAgent } = await changed(source(0, "Sum up."), source(1, "Be done."));
  expect(control.description).toBe("today's code with the recorded parameters and prompt put back");
  expect(await sentByControl()).toEqual(await sentByOldAgent());
});

const HASHED = '[redaction]\nprompts = "hash"';
test("reverts the model of a recording whose prompts are hashed", async () => {
  const { sentByControl } = await changed('await ask("Hi.");', 'await ask("Hi.", { model: "o3" });', {
    config: HASHED,
  });
  expect(await sentByControl()).toMatchObject([{ body: { model: "gpt-4o-mini", messages: [{ content: "Hi." }] } }]);
});

const after = (message) => `await ask([${USER("Hi.")}, { role: "assistant", content: "Look." }, ${message}]);`;
test.each([
  ["nothing has changed", 'await ask("Hi.");', (source) => source, "they are as they were recorded"],
  ["the prompt is hashed", 'await ask("Be old.");', undefined, "differs in message 1", HASHED],
  ["the line held a secret", 'await ask("Be old, " + env.OPENAI_API_KEY);', () => 'await ask("Be new.");'],
  ["the line held our address", 'await ask("Be old, " + env.OPENAI_BASE_URL);', () => 'await ask("Be new.");'],
  ["the time would be stale", 'await ask("Hi.\\n" + new Date().toISOString());', () => 'await ask("Hi.");'],
  ["a tool's result changed", after('{ role: "tool", content: "old" }'), undefined, "differs in the result of"],
  ["a result in a user's message changed", after(USER("Observation: old"))],
  [
    "a link to an earlier answer is gone",
    'await ask("Hi.", { previous_response_id: "r" });',
    () => 'await ask("Hi.");',
  ],
  ["a model's message changed", after('{ role: "assistant", content: "old" }')],
])(
  "has no control if %s",
  async (_, before, edit = (source) => source.replace("old", "new"), why = "differs in", config = "") => {
    const { control } = await changed(before, edit(before), { config });
    expect(control.reason).toMatch(/^There is no commit to check out\. Reverting the requests gives no control: /);
    expect(control.reason).toContain(why);
  },
);
