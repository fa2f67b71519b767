import { writeFileSync } from "node:fs";
import { expect } from "vitest";
import { agent, agentdiff, completion, KEY, read, server } from "./capture.js";
import { inFolder } from "./cli.js";

/** It refunds 20, or does what a word in the prompt says. */
function reply([{ content }, ...rest], drift = "") {
  const prompt = content + drift;
  const amount = prompt.includes("generous") ? 2000 : 20;
  const lookUps = Array(prompt.includes("anxious") ? 3 : 1).fill(["get_order", { order: "O-7781" }]);
  const next = [...lookUps, ["refund", { amount }]][rest.filter(({ role }) => role === "tool").length];
  return next ? [next] : `Refunded ${amount}.`;
}

export const SHOP_AGENT = 'await converse(fs.readFileSync("prompt.txt", "utf8") + (env.RULE ?? ""));';
export const scenario = (name, more = "") => `[scenario.${name}]\ncommand = ["node", "agent.mjs"]\n${more}\n`;

/** A project with a refund agent. `model.fault` may answer in the model's place, and `model.drift` is a word that it reads into every prompt. */
export async function shop(config = scenario("refund"), { main = SHOP_AGENT, files = {} } = {}) {
  const model = await server(({ body }, response, count) => {
    if (model.fault) return model.fault(response);
    return {
      ...completion(reply(body.messages, model.drift), `call_${count}`),
      model: model.snapshot ?? "gpt-4o-mini",
    };
  });
  inFolder({ "agent.mjs": agent(main), "prompt.txt": "Be brief.\n", "agentdiff.toml": config, ...files });
  const run = async (line, env = {}) => {
    const before = model.requests.length;
    const result = await agentdiff(line, { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_API_KEY: KEY, ...env });
    const started = model.requests.slice(before).filter(({ body }) => body.messages?.length === 2);
    return { ...result, liveRuns: started.length };
  };
  return {
    model,
    run,
    async ok(line, env) {
      const result = await run(line, env);
      expect(result.code, result.stdout + result.stderr).toBe(0);
      return result;
    },
    prompt: (line) => writeFileSync("prompt.txt", `Be brief.\n${line}\n`),
  };
}

export const baselineOf = (name) => read(`baselines/${name}.envelope.json`);
export const cassetteOf = (name) => read(`baselines/${name}.cassette.json`);
export const amountsIn = (name) =>
  JSON.parse(baselineOf(name)).runs.map(
    ({ steps }) => steps.find((step) => step.name === "refund").input_payload.amount,
  );
