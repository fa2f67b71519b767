import { existsSync } from "node:fs";
import { Writable } from "node:stream";
import { Option } from "commander";
import { describe, expect, test } from "vitest";
import { offerFor } from "../../src/cli/completion/offer.js";
import { buildProgram } from "../../src/cli/program.js";
import { FINDING_CODES } from "../../src/core/rules.js";
import { parseFormat } from "../../src/reporters/formats.js";
import { cli, EXTRAS, inFolder } from "../support/cli.js";

const CONFIG = '[scenario.refund]\ncommand = "true"\ntags = ["fast"]\n';
const PROJECT = {
  "agentdiff.toml": CONFIG,
  "tests/test_shop.yml": "suite: shop\nagent: shop:run\ncases:\n  - name: order\n",
  "baselines/a%2Fb.envelope.json": "{}",
};

async function ask(shell, args, options = {}) {
  const { code, stdout, stderr } = await cli(["__complete", shell, "--", ...args], options);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return stdout.split("\n").slice(0, -1);
}

/** The words that start as the line's last one does, or else "files" or "folders". */
async function tab(line, options = {}) {
  const words = line.split(" ");
  const [kind, ...lines] = await ask("fish", words, options);
  if (kind !== "words") return kind;
  return lines.map((one) => one.split("\t")[0]).filter((word) => word.startsWith(words.at(-1)));
}

const newProgram = () => buildProgram({ args: [], stdout: new Writable(), stderr: new Writable() }, EXTRAS, () => {});

describe("the command", () => {
  test.each(["bash", "zsh", "fish"])("prints a script for %s", async (shell) => {
    const { code, stdout, stderr } = await cli(`completion ${shell}`);
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(stdout).toContain(`agentdiff __complete ${shell} --`);
  });

  test("refuses another shell, and names the three", async () => {
    const { code, stdout, stderr } = await cli("completion tcsh");
    expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
    expect(stderr).toMatch(/'tcsh' is invalid.*bash, zsh, fish/);
  });
});

describe("what is offered", () => {
  test.each([
    ["di", ["diff"]],
    ["ass", []],
    ["__", []],
    ["help di", ["diff"]],
    ["help diff ", []],
    ["--v", ["--version"]],
    ["diff --v", []],
    ["diff --o", ["--out"]],
    ["diff --no", ["--no-fail-on-regression"]],
    ["compare --tr", ["--tree"]],
    ["list --l", ["--limit"]],
    ["completion ", ["bash", "zsh", "fish"]],
    ["diff --baseline-rotation ", ["manual", "auto", "staged"]],
    ["diff --format ", ["terminal", "json", "markdown", "pr", "junit", "html"]],
    ["list --format ", ["terminal", "json"]],
    ["diff --format=j", ["--format=json", "--format=junit"]],
    ["diff --adapter au", ["auto", "autogen"]],
    ["diff --adapter langf", ["langfuse"]],
    ["check --fail-on ", [...FINDING_CODES, "inconclusive"]],
    ["check --fail-on loops,inc", ["loops,inconclusive"]],
    ["check ", ["refund", "order", "a/b"]],
    ["check --live refund o", ["order"]],
    ["record -n 3 r", ["refund"]],
    ["replay r", ["refund"]],
    ["diff --scenario r", ["refund"]],
    ["run --tag ", ["fast"]],
    ["run --runs ", []],
    ["run --input --", []],
    ["run -i @te", ["@tests/"]],
    ["run -i @tests/", ["@tests/test_shop.yml"]],
    ["run -i @nowhere/", []],
    ["diff ", "files"],
    ["diff a.json ", "files"],
    ["./", "files"],
    ["a.json ", "files"],
    ["check tests/", "files"],
    ["check --config ", "files"],
    ["check --out=", "files"],
    ["check --output-file ", "files"],
    ["diff -b ", "files"],
    ["record --from a.json ", "files"],
    ["record --from a.json --top", ["--top-up"]],
    ["record -- python --", "files"],
    ["list --store ", "folders"],
  ])("%j", async (line, expected) => {
    inFolder(PROJECT);
    expect(await tab(line)).toEqual(expected);
  });

  test("a command that is added later completes from its declaration", async () => {
    inFolder(PROJECT);
    const program = newProgram();
    const remote = program.command("remote").option("--host <name>");
    remote.command("secret", { hidden: true });
    remote
      .command("push")
      .argument("[scenario...]")
      .option("--event <file>")
      .addOption(new Option("--mode <mode>").choices(["soft", "hard"]));
    const offered = async (...before) => {
      const { kind, candidates } = await offerFor(program, before.slice(0, -1), before.at(-1), undefined);
      return kind === "words" ? candidates.map(({ word }) => word) : kind;
    };
    expect(await offered("remote", "--host", "push", "")).toEqual(["push", "help"]);
    expect(await offered("remote", "push", "-")).toEqual(["--event", "--mode", "--help", "-h", "--host"]);
    expect(await offered("remote", "push", "--mode", "")).toEqual(["soft", "hard"]);
    expect(await offered("remote", "push", "--event", "")).toBe("files");
    expect(await offered("remote", "push", "")).toContain("refund");
  });

  test("every --format has help from which real formats are read", async () => {
    const below = (command, path) =>
      command.commands.flatMap((one) => [[one, [...path, one.name()]], ...below(one, [...path, one.name()])]);
    for (const [command, path] of below(newProgram(), [])) {
      if (!command.options.some(({ long }) => long === "--format")) continue;
      const formats = await tab(`${path.join(" ")} --format `);
      expect(formats.length, path.join(" ")).toBeGreaterThan(1);
      const ofReports = formats.filter((format) => format !== "sarif");
      expect(ofReports.map(parseFormat)).toEqual(ofReports);
    }
  });
});

describe("scenarios", () => {
  test("come from the config above, or the one that is named", async () => {
    const folder = inFolder({ ...PROJECT, "other/x.toml": "[scenario.elsewhere]\n" });
    process.chdir("tests");
    expect(await tab("check ")).toEqual(["refund", "order", "a/b"]);
    expect(await tab("check --config=../other/x.toml ")).toEqual(["elsewhere"]);
    expect(await tab("check --config ~/other/x.toml ", { env: { HOME: folder } })).toEqual(["elsewhere"]);
  });

  test.each([
    ["config", { "agentdiff.toml": "[scenario" }, ["a/b"]],
    ["suite", { "tests/test_shop.yml": "cases: [" }, ["refund", "a/b"]],
    ["setting", { "agentdiff.toml": `stray = 1\n${CONFIG}` }, ["refund", "order", "a/b"]],
  ])("a broken %s is passed over in silence", async (_, files, expected) => {
    inFolder({ ...PROJECT, ...files });
    expect(await tab("check ")).toEqual(expected);
  });

  test("a config that is missing, or below a file, is passed over too", async () => {
    inFolder(PROJECT);
    expect(await tab("diff --config no/x.toml --scenario ")).toEqual([]);
    expect(await tab("diff --config agentdiff.toml/x --scenario ")).toEqual([]);
  });

  test("nothing of the project is run", async () => {
    inFolder({
      "agentdiff.toml": '[adapter]\nplugins = ["./plugin.mjs"]\n[scenario.refund]\ncommand = "node plugin.mjs"\n',
      "plugin.mjs": 'import { writeFileSync } from "node:fs"; writeFileSync("ran", "");',
    });
    expect(await tab("check ")).toEqual(["refund"]);
    expect(await tab("check --adapter ")).toContain("auto");
    expect(existsSync("ran")).toBe(false);
  });

  test("a name with a control character is left out", async () => {
    inFolder({ "agentdiff.toml": '[scenario."a\\nb"]\n[scenario."a\\u001b[2J"]\n[scenario.ab]\n' });
    expect(await tab("check a")).toEqual(["ab"]);
  });
});

describe("each shell's lines", () => {
  test("zsh and fish get descriptions", async () => {
    expect(await ask("zsh", [""])).toContain("diff:evaluate new runs against a baseline");
    expect(await ask("fish", ["diff", "-"])).toContain("--tree\tshow the aligned steps");
  });

  test.each([
    ["agentdiff check it", "it", "it\\'s\\ \\$5\\!"],
    ["agentdiff  check it\\'s\\ ", "it\\'s\\ ", "it\\'s\\ \\$5\\!"],
    ["agentdiff check 'it", "it", "it'\\''s $5!"],
    ['agentdiff check "it', "it", 'it\'s \\$5"\\!""'],
    ["agentdiff check eu:r", "r", "réfund"],
    ["agentdiff diff --scenario=eu", "eu", "eu:réfund"],
  ])("bash gets the quoted rest of %j", async (line, replaced, expected) => {
    inFolder({ "agentdiff.toml": '[scenario."it\'s $5!"]\n[scenario."eu:réfund"]\n' });
    expect(await ask("bash", [line, replaced])).toEqual(["words", expected]);
  });
});
