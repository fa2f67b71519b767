import fc from "fast-check";
import { expect, test } from "vitest";
import { learnRevert } from "../../../src/capture/edits/reverts/learn.js";
import { splitChange } from "../../../src/capture/edits/reverts/parts.js";
import { applyRevert } from "../../../src/capture/edits/reverts/revert.js";
import { TextMatcher } from "../../../src/capture/replay/text-matcher.js";
import { Redactor } from "../../../src/core/redaction/redactor.js";
import { Masking } from "../../../src/engine/masking.js";

const chat = (system, more = {}) => ({
  model: "gpt-4o",
  messages: [
    { role: "system", content: system },
    { role: "user", content: "Refund it." },
  ],
  ...more,
});
const tool = (name, description = "Does it.") => ({ type: "function", function: { name, description } });

/** Splits the change, and gives a function that builds the body with some of its parts kept. */
function split(old, today, path = "/chat/completions") {
  const [recorded, missed] = [old, today].map((body) => ({
    kind: "http",
    upstream: "openai",
    method: "POST",
    path,
    body,
  }));
  const volatile = new Map();
  const matcher = new TextMatcher({ volatile, exchanges: [] }, new Redactor());
  const { parts, editsKeeping } = splitChange([
    learnRevert(recorded, missed, { matcher, masking: new Masking(), volatile }),
  ]);
  const keeping = (...ids) => editsKeeping(new Set(ids)).reduce(applyRevert, { upstream: "openai", body: today }).body;
  return { parts, keeping };
}
const valuesOf = (parts) => parts.map(({ old_value, new_value }) => [old_value, new_value]);

test("each line that is added, removed or reworded is a part", () => {
  const { parts, keeping } = split(
    chat("You handle refunds.\nGive amounts in dollars.\nNever guess.\nBe brief."),
    chat("You handle refunds.\nGreet them.\n\nGive amounts in cents.\nBe brief."),
  );
  expect(valuesOf(parts)).toEqual([
    ["", "Greet them."],
    ["Give amounts in dollars.", "Give amounts in cents."],
    ["Never guess.", ""],
  ]);
  expect(keeping(1).messages[0].content).toBe("You handle refunds.\n\nGive amounts in cents.\nNever guess.\nBe brief.");
});

test("so is each sentence of a paragraph, but not a list's number or an abbreviation", () => {
  const { parts, keeping } = split(
    chat("Help.\n  1. Be kind. Be brief."),
    chat("Help.\n  1. Be kind. Use cents, e.g. 2000. Be brief. Sign off."),
  );
  expect(valuesOf(parts)).toEqual([
    ["", "Use cents, e.g. 2000."],
    ["", "Sign off."],
  ]);
  expect(keeping(1).messages[0].content).toBe("Help.\n  1. Be kind. Be brief. Sign off.");
});

test("so are the model, each parameter and each tool", () => {
  const old = chat("Help.", { tools: [tool("find"), tool("refund"), tool("ask")], temperature: 0 });
  const { parts, keeping } = split(
    old,
    chat("Help.", { model: "gpt-5", tools: [tool("find"), tool("refund", "In cents."), tool("wipe")], top_p: 1 }),
  );
  const subjects = parts.map(({ subject }) => subject);
  expect(subjects).toEqual([
    "the model",
    "the tool refund",
    "the tool wipe",
    "the tool ask",
    "the parameter temperature",
    "the parameter top_p",
  ]);
  expect(keeping(1)).toEqual({ ...old, tools: [tool("find"), tool("refund", "In cents."), tool("ask")] });
  expect(keeping(0, 4)).toEqual(chat("Help.", { model: "gpt-5", tools: old.tools }));
});

test("Gemini's nested tools and parameters are split too", () => {
  const body = (description, generationConfig) => ({
    contents: [{ role: "user", parts: [{ text: "Hi" }] }],
    tools: [
      {
        functionDeclarations: [
          { name: "find", description },
          { name: "pay", description },
        ],
      },
    ],
    generationConfig,
  });
  const { parts, keeping } = split(
    body("Old.", { topK: 1 }),
    body("New.", { topK: 9, seed: 1 }),
    "/v1beta/models/gemini:generateContent",
  );
  expect(parts.map(({ subject }) => subject)).toEqual([
    "the tool find",
    "the tool pay",
    "the parameter generationConfig.topK",
    "the parameter generationConfig.seed",
  ]);
  expect(keeping(1, 3)).toMatchObject({
    tools: [{ functionDeclarations: [{ description: "Old." }, { description: "New." }] }],
    generationConfig: { topK: 1, seed: 1 },
  });
});

test("a change of order or spacing alone is one part", () => {
  const tools = [tool("a"), tool("b")];
  expect(split(chat("Help.\nNow.", { tools }), chat("Help. \nNow.", { tools: tools.toReversed() })).parts).toHaveLength(
    2,
  );
});

test("with no part kept a prompt is the old one, with all it is today's, and one part brings its own words alone", () => {
  const sentences = ["Be kind.", "Use cents.", "Never guess!", "Ask first?", "Sign off with a name."];
  const lines = fc.uniqueArray(
    fc.shuffledSubarray(sentences, { minLength: 1, maxLength: 2 }).map((some) => some.join(" ")),
    { maxLength: 4 },
  );
  const prompt = lines.map((some) => ["You help.", ...some].join("\n"));
  const holds = (old, today) => {
    fc.pre(old !== today);
    const { parts, keeping } = split(chat(old), chat(today));
    expect([keeping(), keeping(...parts.keys())]).toEqual([chat(old), chat(today)]);
    for (const [id, { new_value }] of parts.entries()) expect(keeping(id).messages[0].content).toContain(new_value);
  };
  fc.assert(fc.property(prompt, prompt, holds), { seed: 1, numRuns: 200 });
});
