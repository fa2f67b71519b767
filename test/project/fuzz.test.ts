// A project's own files. Nothing here runs a command that a damaged file names.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import * as toml from "smol-toml";
import { expect, test } from "vitest";
import * as yaml from "yaml";
import { redactAndPrice } from "../../src/adapters/redact-and-price.js";
import { Player } from "../../src/capture/replay/player.js";
import { withExpectations } from "../../src/check/grading/expectations.js";
import { UserError } from "../../src/core/errors.js";
import { Redactor } from "../../src/core/redaction/redactor.js";
import { Masking } from "../../src/engine/masking.js";
import { evaluateScenario } from "../../src/gate/evaluate.js";
import { resolvePolicy, scenariosIn } from "../../src/gate/policy.js";
import { loadRuns } from "../../src/index.js";
import { readConfig } from "../../src/project/config/load.js";
import { parseSuite } from "../../src/project/config/suites.js";
import { cassetteBeside } from "../../src/project/store/recordings.js";
import { cli, inFolder } from "../support/cli.js";
import { FUZZ_OPTIONS, fuzz } from "../support/fuzz.js";
import { mutate, mutateBytes, mutateTree, pick, spelled, withRawValues } from "../support/mutations.js";
import { shop } from "../support/shop.js";

const text = (path) => readFileSync(path, "utf8");
const [before, after] = await Promise.all(["before", "after"].map((name) => loadRuns(`fixtures/refund/${name}.json`)));
const CONFIGS = [text("examples/agentdiff.toml"), text("agentdiff.toml.example").replace(/^# /gm, "")];
const SUITE = text("examples/pack/suite.yml");

function asToml(tree) {
  try {
    return withRawValues(toml.stringify(tree));
  } catch {
    return "a = [null]";
  }
}

test("a damaged config is refused, or can be judged by", FUZZ_OPTIONS, () => {
  inFolder({ "cases.csv": "name,input\nmug,Refund the mug.\n" });
  return fuzz("configs", 100, (next) => {
    const config = pick(CONFIGS, next);
    const tree = () => mutateTree(JSON.parse(JSON.stringify(toml.parse(config))), next);
    writeFileSync("agentdiff.toml", next() < 0.3 ? mutateBytes(config, next) : asToml(tree()));
    const settings = readConfig("agentdiff.toml", () => {});
    const scenario = pick([...scenariosIn(settings).values()], next) ?? {};
    const candidates = redactAndPrice(after, settings, {}).map((run) =>
      withExpectations(run, resolvePolicy(settings, {}, scenario)),
    );
    evaluateScenario({ name: "x", baseline: before, candidates, policy: resolvePolicy(settings, {}, scenario) });
  });
});

test("a damaged suite is refused, or can be judged by", FUZZ_OPTIONS, () =>
  fuzz("suites", 80, (next) => {
    const damaged =
      next() < 0.4
        ? mutateBytes(SUITE, next)
        : pick([spelled, yaml.stringify], next)(mutateTree(yaml.parse(SUITE), next));
    for (const { settings } of parseSuite("suite.yml", damaged.toString(), { needsAgent: false }))
      withExpectations(after[0], resolvePolicy({}, {}, settings));
  }),
);

test("damaged baselines, cassettes, runs, results and checks give an answer or exit 2", FUZZ_OPTIONS, async () => {
  const { ok, run, prompt } = await shop();
  await ok("record --runs 2");
  await ok("run --runs 1 --out results.json");
  prompt("Be generous.");
  await run("check --max-trials 2 --shard 1/1");
  const [BASELINE, CASSETTE] = ["envelope", "cassette"].map((kind) => `baselines/refund.${kind}.json`);
  const stored = `.agentdiff/runs/${readdirSync(".agentdiff/runs").sort().at(-1)}`;
  const uses = {
    [BASELINE]: ["show", "score", "flamegraph", "dashboard --json", "diff results.json"].map(
      (line) => `${line} ${BASELINE}`,
    ),
    [CASSETTE]: [`replay ${BASELINE}`, `replay ${BASELINE} --json`],
    [stored]: ["list", "show latest", "replay latest", "score", "diff latest~1 latest", "record --from latest"],
    "results.json": ["diff baselines", "score", "dashboard --json", "record --from"].map(
      (line) => `${line} results.json`,
    ),
    ".agentdiff/last-check.json": ["approve"],
    ".agentdiff/shards/1-of-1.json": ["merge", "merge --format pr", "merge --format html", "merge --refresh-cassettes"],
  };
  const originals = new Map(Object.keys(uses).map((path) => [path, readFileSync(path)]));
  const { exchanges } = await cassetteBeside(BASELINE);

  await fuzz("stored files", 50, async (next) => {
    const path = pick(Object.keys(uses), next);
    for (const [other, bytes] of originals) writeFileSync(other, other === path ? mutate(bytes, next) : bytes);
    const line = pick(uses[path], next);
    const { code, stderr } = await cli(line);
    if (code === 2) throw new UserError(stderr);
    if (code > 2) throw Object.assign(new Error(line), { stack: `${path}: ${line}: ${stderr}` });
    if (path !== CASSETTE) return;
    const options = {
      redactor: new Redactor(undefined, {}),
      masking: new Masking(),
      placeholders: new Map(),
      onMiss() {},
    };
    const player = new Player(await cassetteBeside(BASELINE), options);
    for (const { request } of exchanges) player.answer(request);
    expect(player.answer({ ...exchanges[0].request, body: { model: "another" } })).toBeUndefined();
  });
});
