import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { executeForJson } from "../../../integrations/vscode/src/core/cli.js";
import { locateCli } from "../../../integrations/vscode/src/core/locate.js";
import { escapeLabel, plainLines } from "../../../integrations/vscode/src/core/text.js";
import { inFolder } from "../../support/cli.js";

const INSTALLED = "node_modules/agentdiff/dist/cli.cjs";

test("the CLI is the setting's, else the project's, else the one on PATH", () => {
  inFolder({ [`app/${INSTALLED}`]: "", [`npm/${INSTALLED}`]: "", "bin/agentdiff": "", "bin/node": "", "own.cjs": "" });
  const words = (folder, configured, PATH = resolve("bin")) => {
    const { program, args } = locateCli(folder, configured, { PATH });
    return [program, ...args];
  };
  const node = resolve("bin/node");
  expect(words("app", resolve("own.cjs"))).toEqual([node, resolve("own.cjs")]);
  expect(words("app/agents/one", "")).toEqual([node, resolve("app", INSTALLED)]);
  expect(words(".", "")).toEqual([resolve("bin/agentdiff")]);
  expect(words(".", "", resolve("npm"))).toEqual([process.execPath, resolve("npm", INSTALLED)]);
  expect(() => words("app", "missing")).toThrow("missing is not a file");
  expect(() => words(".", "", "bin")).toThrow("is not installed");
});

const PASS = { kind: "report", schema_version: "1.2.0", passed: true };

test.each([
  ["silence", "", 0, "exited with code 0, and gave no report"],
  ["half a report", '{"kind": "report",', 3, "exited with code 3, and gave no report"],
  ["another kind", { ...PASS, kind: "list" }, 0, "gave no report"],
  ["a newer format", { ...PASS, schema_version: "2.0.0" }, 0, "writes format 2.0.0"],
  ["a pass that exits 1", PASS, 1, "though its report names no failure"],
])("%s is not believed", async (_, printed, code, problem) => {
  const source = `process.stdout.write(require("fs").readFileSync("out")); process.exitCode = ${code};`;
  const folder = inFolder({ "cli.cjs": source, out: printed });
  await expect(executeForJson("report", locateCli(folder, "cli.cjs", {}), folder, ["check"], {})).rejects.toThrow(
    problem,
  );
});

test("a program that cannot start is named", async () => {
  const folder = inFolder({ agentdiff: "" });
  const cli = locateCli(folder, join(folder, "agentdiff"), {});
  await expect(executeForJson("report", cli, folder, ["check"], {})).rejects.toThrow("agentdiff cannot be started");
});

test("text holds no link, icon or control code", () => {
  expect(escapeLabel("[go](command:x) $(zap) f(1)\n")).toBe("[go]\u200a(command:x) $\u200a(zap) f(1)\\n");
  expect(plainLines(["a\u001b[2J", "b\rc"])).toBe("a\\u001b[2J\nb\\u000dc");
});
