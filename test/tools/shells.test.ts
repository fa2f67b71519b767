// Presses Tab in the real shells, each in a terminal of zsh's zpty module, and then Enter to see what the words are.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { afterAll, beforeAll, test, vi } from "vitest";

const ODD = 'odd $(touch ran) `touch ran`; it\'s "*" a\\b!';

/** What is typed, and the words that the command then gets. */
const CASES = [
  ["che\t--fail-on=loops,inc\t", ["check", "--fail-on=loops,inconclusive"]],
  ["check od\t 'od\t", ["check", ODD, ODD]],
  [
    "check eu:r\t --config two\\ words.toml two\\ w\t",
    ["check", "eu:réfund", "--config", "two words.toml", "two words"],
  ],
  ["diff my\t --out=my\t", ["diff", "my run.json", "--out=my run.json"]],
  ["run --store=tr\tx -i @tr\tx", ["run", "--store=traces/x", "-i", "@traces/x"]],
];

const SHELLS = {
  bash: ["bash --norc --noprofile -i", 'eval "$(agentdiff completion bash)"'],
  zsh: ["zsh -f -i", 'autoload -U compinit; compinit -u -D; eval "$(agentdiff completion zsh)"'],
  fish: ["fish --no-config -i", "set -g fish_autosuggestion_enabled 0; agentdiff completion fish | source"],
};

/** Copies stdin to the terminal, and the terminal to stdout. */
const TERMINAL = `zmodload zsh/zpty zsh/zselect zsh/system || exit 1
zpty -b shell "stty cols 200 rows 50; exec $1"
terminal=$REPLY
while zselect -r 0 $terminal; do
  if (( $reply[(Ie)0] )); then sysread -o $terminal || break
  else sysread -i $terminal -o 1 || break
  fi
done
zpty -d shell`;

const home = mkdtempSync(join(tmpdir(), "agentdiff-shells-"));
const project = join(home, "project");
const env = { PATH: join(home, "bin") + delimiter + process.env.PATH, HOME: home, TERM: "dumb", LC_ALL: "C.UTF-8" };

beforeAll(() => {
  const files = {
    // Tab and the script reach the built CLI. A line that is entered only leaves its words.
    "bin/agentdiff": `#!/bin/sh
case "$1 $2" in __complete* | "completion "?*) exec "${process.execPath}" "${resolve("dist/cli.js")}" "$@" ;; esac
printf '%s\\n' "$@" > "$WORDS.tmp" && mv "$WORDS.tmp" "$WORDS"`,
    "project/agentdiff.toml": `[scenario."eu:réfund"]\n[scenario.${JSON.stringify(ODD)}]\n`,
    "project/two words.toml": '[scenario."two words"]\n',
    "project/my run.json": "",
    "project/traces/one.json": "",
  };
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), content, { mode: name.startsWith("bin/") ? 0o755 : 0o644 });
  }
});
afterAll(() => rmSync(home, { recursive: true, maxRetries: 3 }));

test.concurrent.for(Object.keys(SHELLS))("%s", async (shell, { expect }) => {
  for (const needed of ["zsh", shell]) execFileSync(needed, ["--version"], { env });
  const [start, setup] = SHELLS[shell];
  const file = join(home, `${shell}-words`);
  const terminal = spawn("zsh", ["-fc", TERMINAL, "zsh", start], { cwd: project, env: { ...env, WORDS: file } });
  const closed = once(terminal, "close");
  let screen = "";
  for (const stream of [terminal.stdout, terminal.stderr]) {
    stream.on("data", (chunk) => {
      screen += chunk;
    });
  }

  async function enter(keys) {
    rmSync(file, { force: true });
    terminal.stdin.write(`${keys}\r`);
    await vi.waitFor(() => expect(existsSync(file), screen).toBe(true), { timeout: 20_000, interval: 10 });
    return readFileSync(file, "utf8").split("\n").slice(0, -1);
  }

  try {
    await enter(`${setup}; agentdiff ready`);
    for (const [keys, words] of CASES) expect(await enter(`agentdiff ${keys}`), screen).toEqual(words);
    expect(existsSync(join(project, "ran"))).toBe(false);
  } finally {
    terminal.stdin.end();
    await closed;
  }
});
