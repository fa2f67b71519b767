import { readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { digestOf } from "../../src/core/digest.js";
import { withStaging } from "../../src/project/store/staging.js";
import { writeWholeSync } from "../../src/project/store/write.js";
import { inFolder } from "../support/cli.js";

test.each(["kept", "nowhere"])("a link to %s in the staging folder's place is refused, and not followed", (target) => {
  inFolder({ "kept/notes.txt": "mine" });
  symlinkSync(target, `.agentdiff-${digestOf("out.json", 8)}.tmp`);
  expect(() => writeWholeSync("out.json", ["{}"])).toThrow(/\.tmp: it is in the way/);
  expect(readdirSync("kept")).toEqual(["notes.txt"]);
});

test("a write that fails leaves no staging folder behind", () => {
  inFolder({ "out.json": "old" });
  const fail = (staged) => {
    writeFileSync(staged, "half");
    throw new Error("full");
  };
  expect(() => withStaging("out.json", fail)).toThrow("full");
  expect(readdirSync(".")).toEqual(["out.json"]);
});
