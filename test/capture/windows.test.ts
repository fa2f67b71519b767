// The logic that differs on Windows, as far as it can be tested elsewhere.
import { win32 } from "node:path";
import { expect, test } from "vitest";
import { pythonProgram, pythonVariables } from "../../src/capture/drivers/python.js";
import { detect } from "../../src/ci/init/detect.js";
import { createAnonymiser } from "../../src/extras/publishing/anonymity.js";
import { portablePath } from "../../src/project/store/paths.js";
import { localShellWord } from "../../src/reporters/safe-text.js";
import { inFolder } from "../support/cli.js";
import { call, trace } from "../support/traces.js";

test.each([
  ["--tree", "--tree"],
  ["baselines\\a.json", '"baselines\\a.json"'],
  ["it's a & b", `"it's a & b"`],
  ["$(it's)", "'$(it''s)'"],
])("%s is suggested as %s", (word, typed) => {
  expect(localShellWord(word, "win32")).toBe(typed);
});

test("a path that another system reads has forward slashes", () => {
  expect(portablePath("C:\\app", "c:\\app\\tests\\test_a.yml", win32)).toBe("tests/test_a.yml");
});

test("Python has its usual name, and prints UTF-8", () => {
  expect([pythonProgram("win32"), pythonVariables("win32").PYTHONIOENCODING]).toEqual(["python", "utf-8"]);
  expect([pythonProgram("linux"), pythonVariables("linux")]).toEqual(["python3", { PYTHONHASHSEED: "0" }]);
});

test("init knows a program by its Windows path", () => {
  const project = inFolder();
  const languageOf = (command) => detect({ project, top: project, warn: () => {} }, command).language;
  expect([".venv\\Scripts\\python.exe -m app", "npm.cmd start"].map(languageOf)).toEqual(["Python", "Node"]);
});

test("a publication hides the home folder in each of its spellings", () => {
  const paths = ["C:\\Users\\kim\\a", "C:\\\\Users\\\\kim", "c:/Users/kim/a", "file:///C:/Users/kim/a"];
  const [step] = createAnonymiser([], "C:\\Users\\kim")(trace([call("x", { paths })])).steps;
  expect(step.input_payload).toEqual({ paths: ["~\\a", "~", "~/a", "~/a"] });
});
