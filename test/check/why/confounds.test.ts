import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scenario, shop } from "../../support/shop.js";

const CONFIG = `[gate]\ncontrol = false\nalpha = 0.3\n${scenario("refund")}`;

test("an edit that only drops an earlier step is not named from one request", async () => {
  const { ok, run, prompt } = await shop(CONFIG, { files: { "prompt.txt": "You are anxious.\nBe brief.\n" } });
  await ok("record --runs 1");
  prompt("Be generous.");
  await run("check --max-trials 1");
  // The budget covers the requests, and ends the whole runs early.
  expect((await run("why --json --budget 0.001")).json()).toMatchObject({ method: "runs", culprits: [] });
});
