// One recorder serves several runs. The test plays the agent, as a process that lives on between runs would.
import { expect, onTestFinished, test, vi } from "vitest";
import { Recorder } from "../../src/capture/recorder.js";
import { completion, server } from "../support/capture.js";
import { inFolder } from "../support/cli.js";

const post = (url, body) =>
  fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

/** The variables are read once, as an agent reads them when it starts. */
async function open(model, replays) {
  inFolder({});
  const recorder = await Recorder.open({
    cwd: ".",
    env: { OPENAI_BASE_URL: `${model.url}/v1` },
    settings: {},
    replays,
  });
  onTestFinished(() => recorder.close());
  const env = recorder.agentEnv;
  const ask = async (content) =>
    (
      await post(`${env.OPENAI_BASE_URL}/chat/completions`, { model: "m", messages: [{ role: "user", content }] })
    ).json();
  const callTool = async (name) => {
    const { id } = await (await post(`${env.AGENTDIFF_SDK_URL}/call`, { kind: "tool", name, input: {} })).json();
    await post(`${env.AGENTDIFF_SDK_URL}/result`, { id, outcome: { result: name } });
  };
  const exportSpans = (name) => post(env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, { resourceSpans: [], name });
  const during = async (work, options) => {
    const run = recorder.beginRun(options);
    await work();
    await recorder.endRun();
    return run;
  };
  return { recorder, ask, callTool, exportSpans, during };
}

const echoModel = () => server(({ body }) => completion(`Re: ${body.messages[0].content}`));
const promptsOf = ({ journal }) => journal.exchanges.map(({ request }) => request.body.messages[0].content);

test("each run has its own exchanges and spans, and nothing is recorded between runs", async () => {
  const model = await echoModel();
  const { ask, callTool, exportSpans, during } = await open(model);
  const runOf = (name) =>
    during(async () => {
      await ask(name);
      await callTool(name);
      await exportSpans(name);
    });

  const first = await runOf("first");
  expect((await ask("between")).error.message).toBe("agentdiff: no run is being recorded.");
  const second = await runOf("second");

  for (const [name, run] of Object.entries({ first, second })) {
    expect(run.journal.exchanges).toMatchObject([
      { kind: "http", request: { body: { messages: [{ content: name }] } }, response: { status: 200 } },
      { kind: "wrapped", request: { wrapper: "tool", name }, outcome: `{"result":"${name}"}` },
    ]);
    expect(run.spanExports).toEqual([{ resourceSpans: [], name }]);
  }
  expect(first.id).not.toBe(second.id);
  expect(model.requests).toHaveLength(2);
});

test("a request that is unanswered at the end of its run is cut off, and stays out of the next run", async () => {
  const model = await server(({ body }) => (body.messages[0].content === "slow" ? undefined : completion("Done.")));
  const { ask, during } = await open(model);
  let slow = Promise.resolve("not sent");
  const first = await during(async () => {
    slow = ask("slow").catch(() => "cut off");
    await vi.waitUntil(() => model.requests.length, { timeout: 30_000 });
  });
  const second = await during(() => ask("quick"));
  expect(await slow).toBe("cut off");
  expect(first.journal.exchanges).toMatchObject([{ response: { status: 0 } }]);
  expect(promptsOf(second)).toEqual(["quick"]);
});

test("a replay, an edit and a problem each hold for one run only", async () => {
  const model = await echoModel();
  const live = await open(model);
  const { journal } = await live.during(() => live.ask("recorded"));
  const cassette = { exchanges: journal.exchanges, key_variables: [], volatile: new Map(), all_headers: true };
  const replaying = { cassette, liveOnMiss: false };
  const { recorder, ask, during } = await open(model, [replaying]);

  const replayed = await during(() => ask("recorded"), { replaying });
  const edited = await during(() => ask("edited"), { edits: [{ kind: "model_swap", model: "other" }] });
  const broken = await during(() => post(`${recorder.agentEnv.AGENTDIFF_SDK_URL}/result`, { id: 0, outcome: {} }));
  const plain = await during(() => ask("plain"));

  expect(replayed.player.used).toEqual([0]);
  expect(model.requests.map(({ body }) => body.model)).toEqual(["m", "other", "m"]);
  expect([replayed, edited, broken, plain].map(({ stop }) => stop.aborted)).toEqual([false, false, true, false]);
});

test("runs cannot overlap", async () => {
  const { recorder } = await open(await echoModel());
  recorder.beginRun();
  expect(() => recorder.beginRun()).toThrow("one run at a time");
});
