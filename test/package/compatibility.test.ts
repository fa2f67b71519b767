// What a release offered and stored must work in every later one. Add to what these tests read, and never edit it.
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { globSync } from "tinyglobby";
import { beforeEach, describe, expect, test } from "vitest";
import { buildProgram } from "../../src/cli/program.js";
import { FINDING_CODES } from "../../src/core/rules.js";
import * as versions from "../../src/core/versions.js";
import * as library from "../../src/index.js";
import { cachedRating } from "../../src/project/store/ratings.js";
import * as sdk from "../../src/sdk.js";
import { agentdiff, read, server } from "../support/capture.js";
import { EXTRAS, inFolder } from "../support/cli.js";

const INTERFACE = resolve("test/data/releases/interface.txt");
const USER_DOCS = [
  "README.md",
  "docs/*.md",
  "!docs/architecture.md",
  "integrations/*/README.md",
  "examples/{,*/}*.{md,toml,yml,js,mjs,ts,py}",
  "agentdiff.toml.example",
];
/** The docs describe these by a link to their JSON Schema, and so show every field of them. */
const SHOWN_BY_SCHEMA = /^(?:trace|report|agentdiff_(?:suite_report|baseline_envelope|publication))\./;

/** Collects the words that the user docs set as code. Prose would make `label` or `best` look like a field. */
function documentedWords() {
  const code = globSync(USER_DOCS).flatMap((file) =>
    file.endsWith(".md") ? read(file).match(/```[\s\S]*?```|`[^`]+`/g) : read(file),
  );
  return new Set(code.join("\n").match(/[\w-]+/g));
}

/** A name such as "agentdiff check --live" is shown if each word after the first is. The first only groups names. */
function isShown(name, words) {
  const [, ...parts] = name.split(/[. ]/);
  return SHOWN_BY_SCHEMA.test(name) || parts.every((part) => words.has(part));
}

/** Types leave nothing at run time, and importing src/vitest.ts adds a matcher, so these are read from the source. */
function namesIn(file, pattern) {
  return [...read(file).matchAll(pattern)].flatMap(([, names]) => names.split(", "));
}

function commandLines(command, path) {
  const flags = command.options.flatMap(({ short, long }) => [short, long].filter(Boolean));
  const below = command.commands.flatMap((one) => commandLines(one, `${path} ${one.name()}`));
  return [path, ...flags.map((flag) => `${path} ${flag}`), ...below];
}

/** Lists every field of a schema as a path. The path of a report's field starts with the report's kind. */
function fieldsOf(name) {
  const root = JSON.parse(readFileSync(`schema/${name}.schema.json`, "utf8"));
  const below = (node, path, depth) => {
    if (node.$ref) return depth > 8 ? [] : below(root.$defs[node.$ref.split("/").at(-1)] ?? {}, path, depth + 1);
    const kind = node.properties?.kind?.const;
    const own = kind?.startsWith("agentdiff_") ? kind : path;
    const parts = [node.anyOf, node.oneOf, node.items, node.additionalProperties]
      .flat()
      .filter((part) => typeof part === "object");
    return [
      ...parts.flatMap((part) => below(part, path, depth)),
      ...Object.entries(node.properties ?? {}).flatMap(([key, part]) => [
        `${own}.${key}`,
        ...below(part, `${own}.${key}`, depth),
      ]),
    ];
  };
  return below(root, name, 0);
}

/** One line for each owner, with its names, keeps the file short. */
function grouped(names) {
  const owners = new Map();
  for (const name of [...new Set(names)].sort()) {
    const [, owner, last] = /^(.*)[. ]([^. ]+)$/.exec(name);
    owners.set(owner, [...(owners.get(owner) ?? []), last]);
  }
  return [...owners].map(([owner, lasts]) => `${owner}: ${lasts.join(" ")}\n`).join("");
}

function ungrouped(text) {
  return [...text.matchAll(/^(.*): (.*)$/gm)].flatMap(([, owner, lasts]) =>
    lasts.split(" ").map((last) => `${owner} ${last}`),
  );
}

test("nothing that the user docs have shown is gone (npm run schema adds what they newly show)", async () => {
  const offered = [
    ...Object.keys(library).map((name) => `exports ${name}`),
    ...namesIn("src/index.ts", /^export type \{ (.*) \}/gm).map((name) => `exports/types ${name}`),
    ...Object.keys(sdk).map((name) => `exports/sdk ${name}`),
    ...namesIn("src/vitest.ts", /^export (?:function|interface) (\w+)/gm).map((name) => `exports/vitest ${name}`),
    ...Object.keys(JSON.parse(read("package.json")).exports).map(
      (path) => `entries ${path.split("/")[1]?.replace(".", "_") ?? "agentdiff"}`,
    ),
    ...commandLines(
      buildProgram({}, EXTRAS, () => {}),
      "agentdiff",
    ).slice(1),
    ...FINDING_CODES.map((code) => `codes ${code}`),
    ...readdirSync("schema").flatMap((file) => fieldsOf(file.split(".")[0])),
  ];
  const pinned = ungrouped(read(INTERFACE));
  const present = new Set(ungrouped(grouped(offered)));
  expect(pinned.filter((name) => !present.has(name))).toEqual([]);

  // A name stays pinned when the docs stop showing it, since programs were written against the old docs.
  const words = documentedWords();
  const shown = ungrouped(grouped(offered.filter((name) => isShown(name, words))));
  await expect(grouped([...pinned, ...shown])).toMatchFileSnapshot(INTERFACE);
});

test("each stored format has the version of the newest release's files, so a new one needs files of its own", () => {
  const { PACKAGE_VERSION, ENVELOPE_VERSION, CHECK_VERSION, CASSETTE_VERSION, ...others } = versions;
  expect([ENVELOPE_VERSION, ...new Set(Object.values(others))]).toEqual(["2.0.0", "1.0.0"]);
  expect(CHECK_VERSION).toBe(JSON.parse(read("test/data/releases/check-1.1.0/shard.json")).schema_version);
  expect(CASSETTE_VERSION).toBe(
    JSON.parse(read("test/data/releases/cassette-2.0.0/baselines/refund.cassette.json")).schema_version,
  );
});

describe("what 0.1.0 stored", () => {
  const release = resolve("test/data/releases/0.1.0");
  const json = async (line) => (await agentdiff(`${line} --json`, { AGENTDIFF_STORE: "store" })).json();
  const refund = expect.objectContaining({ name: "refund", input_payload: { amount: 20 } });
  beforeEach(() => cpSync(release, inFolder(), { recursive: true }));

  test("a baseline and its cassette replay, with the judge's scores", async () => {
    expect(await json("check --offline")).toMatchObject({ passed: true, spent: { replays: 1, live_runs: 0 } });
  });

  test.each(["runs.jsonl", "baselines/refund.envelope.json", "results.json", "5b8a16b41bb7"])(
    "%s has its runs",
    async (source) => {
      const { stdout } = await agentdiff(`convert ${source} --store store`);
      const run = JSON.parse(stdout.split("\n")[0]);
      expect(run).toMatchObject({
        success: true,
        total_tokens: { total_tokens: 220 },
        metadata: { judge_scores: { scores: [5, 5, 5] } },
      });
      expect(run.steps).toContainEqual(refund);
    },
  );

  test("a stored run replays", async () => {
    expect(await json("replay 5b8a16b41bb7 --rerun")).toMatchObject({ passed: true, miss: null });
  });

  test("a shard merges, and the last check is approved", async () => {
    expect(await json("merge shard.json --store elsewhere")).toMatchObject({
      passed: true,
      scenarios: [{ live_runs: 1 }],
    });
    expect((await agentdiff("approve --store store")).code).toBe(0);
    expect(read("baselines/refund.envelope.json")).toContain("b241733b77ee");
  });

  test("a tracked prompt, a rating and a pack open", async () => {
    expect((await json("prompt list")).versions).toMatchObject([{ number: 1, tags: ["live"], runs: 2 }]);
    const [name] = readdirSync("store/judge");
    expect(await cachedRating("store", name.replace(".json", ""), expect.unreachable)).toMatchObject({ score: 5 });
    expect((await json("packs list")).packs).toMatchObject([{ scenarios: ["small.twice"] }]);
  });

  test("a publication verifies, and a lock holds", async () => {
    expect(await json("verify publication.json")).toMatchObject({ passed: true, figures: { runs: 6 } });
    expect(await json("security scan --mcp-config mcp.json --lock agentdiff-mcp.lock.json")).toMatchObject({
      status: "pass",
      findings: [],
    });
  });

  test("a monitor goes on from its state", async () => {
    const line = "monitor --baseline baselines/refund.envelope.json --state monitor.json runs.jsonl";
    expect((await agentdiff(line)).stdout).toContain("1 new run, 2 in all");
  });
});

test.each([
  ["1.0.0", 0.0013, undefined],
  ["1.1.0", 0.0079, { kind: "reverted_requests", runs: 8 }],
])("a shard of format %s that confirmed a fault still blocks", async (version, p, control) => {
  cpSync(resolve(`test/data/releases/check-${version}`), inFolder(), { recursive: true });
  const [found] = (await agentdiff("merge shard.json --json")).json().scenarios;
  expect([found.violations, found.control]).toEqual([
    [expect.objectContaining({ code: "changed_argument", new_value: 2000, p_value: expect.closeTo(p, 2) })],
    control,
  ]);
  // It does not say which code it ran, and here there is no agent whose replay could show that.
  expect(await agentdiff("approve")).toMatchObject({ code: 2, stderr: expect.stringMatching(/not of today's agent/) });
});

test("a cassette of format 2.0.0 replays its sign-in, vectors, folder, API and MCP server", async () => {
  const shop = await server(() => "live");
  cpSync(resolve("test/data/releases/cassette-2.0.0"), inFolder(), { recursive: true });
  const report = (await agentdiff("check --offline --json", { SHOP: shop.url })).json();
  expect([report.summary, shop.requests]).toEqual(["Of 1 scenario, 1 passed.", []]);
});
