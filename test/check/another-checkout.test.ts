// A real agent names its own folders, and prints how long its tool took.
import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { agent, agentdiff, BASELINE, CASSETTE, chatModel, read } from "../support/capture.js";
import { inFolder } from "../support/cli.js";

const AGENT = agent(`
const work = fs.mkdtempSync(env.TMPDIR + "/job-");
await converse(fs.readFileSync("prompt.txt", "utf8") + "Policy: " + process.cwd() + "/policy.txt\\nWork: " + work, {
  read_file: ({ path }) => fs.readFileSync(path, "utf8") + ", took " + (1 + Math.random()).toFixed(6) + "s",
  save_report: ({ path }) => (fs.writeFileSync(path, ""), "Saved " + path),
});`);

test("an agent replays and runs live in another folder, where a checkout is its control", async () => {
  inFolder({ "first/agent.mjs": AGENT, "first/prompt.txt": "Be brief.\n", "first/policy.txt": "30 days" });
  const told = (messages, label) => messages[0].content.match(`${label}: (.*)`)[1];
  const model = await chatModel(
    (messages) => [["read_file", { path: told(messages, "Policy") }]],
    (messages) => [
      [
        "save_report",
        { path: `${told(messages, "Work")}/${messages[0].content.includes("the old") ? "old" : "new"}.txt` },
      ],
    ],
    (messages) => `${messages.at(-1).content}.`,
  );
  const [first, second, temp, otherTemp] = ["first", "second", "temp", "scratch"].map((name) => resolve(name));
  for (const folder of [temp, otherTemp]) mkdirSync(folder);
  process.chdir(first);
  await agentdiff(["record", "--runs", "2", "--input", `See ${first}/policy.txt`, "--", "node", `${first}/agent.mjs`], {
    ...model.env,
    TMPDIR: temp,
  });
  expect(read(CASSETTE) + read(BASELINE)).not.toContain(resolve(".."));
  for (const line of ["init -q", "add -A", "-c user.name=t -c user.email=t@example.com commit -qm Record"])
    execFileSync("git", line.split(" "));

  process.chdir("..");
  renameSync(first, second);
  process.chdir(second);
  const check = async (flags) => await agentdiff(`check --format json ${flags}`, { ...model.env, TMPDIR: otherTemp });
  expect((await check("--offline")).json().status).toBe("pass");
  expect((await check("--live --max-trials 1")).json()).toMatchObject({
    status: "pass",
    scenarios: [{ warnings: [] }],
  });

  writeFileSync("prompt.txt", "Use the old.\n");
  const changed = await check("--max-trials 12");
  expect(changed.json().status).not.toBe("pass");
  expect(changed.stderr).toContain("the control is a checkout of");
});
