import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { watchedCodeOf } from "../../../src/capture/sources/watched-code.js";
import { inFolder } from "../../support/cli.js";
import { changes, NOTHING_SEEN, watch, write } from "./watching.js";

const PROJECT = {
  ".git/HEAD": "",
  "app/package.json": {
    scripts: { mcp: "cross-env A=1 tsx src/server.ts", start: "npm run -s mcp", loop: "npm run loop" },
  },
  "app/server.mjs": `import "../shared/rates.mjs"; import "@scope/files";`,
  "app/preload.mjs": "",
  "app/src/server.ts": `import { pay } from "./pay.js";`,
  "app/src/pay.ts": "",
  "app/server.py": "import json, pay",
  "app/pay.py": "",
  "app/start.sh": `#!/bin/sh\nHERE="$(dirname "$0")"\nexec node "$HERE/server.mjs" "$@" 2>> data/log.txt`,
  "app/bin/shop": `#!/usr/bin/env node\nrequire("../preload.mjs")`,
  "app/bin/compiled": Buffer.from([127, 69, 76, 70, 0]),
  "app/data/notes.js": "",
  "app/data/log.txt": "",
  "app/ruby/server.rb": "",
  "app/ruby/lib/pay.rb": "",
  "app/.venv/pyvenv.cfg": "",
  "app/.venv/bin/shop-mcp": "#!/home/kim/app/.venv/bin/python",
  "app/node_modules/@scope/files/package.json": { name: "@scope/files", version: "2.1.0", bin: { files: "index.js" } },
  "app/node_modules/@scope/files/index.js": "",
  "app/node_modules/tsx/package.json": { name: "tsx", version: "4.0.0" },
  "app/node_modules/tsx/cli.mjs": "",
  "shared/rates.mjs": "",
  "shop/pyproject.toml": '[project.scripts]\nshop-mcp = "shop.cli:main"',
  "shop/src/shop/__init__.py": "",
  "shop/src/shop/__main__.py": "from .cli import main",
  "shop/src/shop/cli.py": "",
  "shop/run.py": "",
};
const NODE = ["../shared/rates.mjs", "server.mjs"];
const TYPESCRIPT = ["src/pay.ts", "src/server.ts"];
const PYTHON = ["pay.py", "server.py"];
const MODULE = ["__init__.py", "__main__.py", "cli.py"].map((name) => `../shop/src/shop/${name}`);

const serverRunBy = (command) => ({
  localServers: [{ name: "shop", command: Array.isArray(command) ? command : command.split(" "), cwd: resolve("app") }],
});

test("a server's own files are found from its command, and its data is left out", async () => {
  inFolder(PROJECT);
  const expected = [
    ["node server.mjs data/notes.js data", NODE],
    [[process.execPath, "--no-warnings", resolve("app/server.mjs")], NODE],
    ["node --import ./preload.mjs --import tsx src/server.ts", ["preload.mjs", ...TYPESCRIPT]],
    ["node node_modules/tsx/cli.mjs src/server.ts", TYPESCRIPT],
    ["npx -y tsx src/server.ts", TYPESCRIPT],
    ["bun run src/server.ts", TYPESCRIPT],
    ["deno run -A src/server.ts", TYPESCRIPT],
    ["npm run --silent mcp -- data/notes.js", TYPESCRIPT],
    ["npm start", TYPESCRIPT],
    ["pnpm mcp", TYPESCRIPT],
    ["npm run loop", []],
    [["sh", "-c", "cd src && A=1 exec tsx server.ts > ../data/log.txt"], TYPESCRIPT],
    ["./start.sh data/notes.js", [...NODE, "start.sh"]],
    ["bash start.sh", [...NODE, "start.sh"]],
    ["bin/shop", ["bin/shop", "preload.mjs"]],
    ["bin/compiled data/notes.js", []],
    ["python3.12 -u server.py --db data/log.txt", PYTHON],
    [".venv/bin/python -m shop data", MODULE],
    ["python -m server", PYTHON],
    [["python", "-c", "from server import main; main()"], PYTHON],
    ["python -m fastmcp run server.py:app", PYTHON],
    ["uv run server.py", PYTHON],
    ["uv run --with mcp mcp run server.py", PYTHON],
    ["uv run -m shop", MODULE],
    ["uv run python -m shop", MODULE],
    ["uv --directory ../shop run run.py", ["../shop/run.py"]],
    ["uv run shop-mcp", [MODULE[0], MODULE[2]]],
    [".venv/bin/shop-mcp", [MODULE[0], MODULE[2]]],
    ["env PYTHONPATH=../shop python -m run", ["../shop/run.py"]],
    ["ruby ruby/server.rb", ["ruby/lib/pay.rb", "ruby/server.rb"]],
    ["npx -y @scope/files data", []],
  ];
  const found = [];
  for (const [command] of expected)
    found.push([command, Object.keys((await watch(serverRunBy(command), "app"))[0].files)]);
  expect(found).toEqual(expected);
});

test("an installed server is known by its version, where every machine has the same", async () => {
  inFolder({ ...PROJECT, "app/node_modules/.bin/.keep": "" });
  symlinkSync("../@scope/files/index.js", "app/node_modules/.bin/files");
  const expected = [
    ["npx -y @scope/files data", { "@scope/files": "2.1.0" }],
    ["node node_modules/@scope/files/index.js data", { "@scope/files": "2.1.0" }],
    ["node_modules/.bin/files data", { "@scope/files": "2.1.0" }],
    ["npx -y @scope/files@3.0.1 data", { "@scope/files": "3.0.1" }],
    ["npx -y @scope/files@latest data", { "@scope/files": null }],
    ["uvx --from shop-tools==1.2.3 serve", { "shop-tools": "1.2.3" }],
    ["uvx shop-tools", { "shop-tools": null }],
  ];
  const found = [];
  for (const [command] of expected) found.push([command, (await watch(serverRunBy(command), "app"))[0].packages]);
  expect(found).toEqual(expected);

  const recorded = await watch(serverRunBy("npx @scope/files@3.0.1"), "app");
  expect(await changes(recorded, serverRunBy("npx @scope/files@3.0.2"), "app")).toEqual([
    "the package @scope/files of the MCP server shop changed",
  ]);
});

test("a cause names the file and the server, whether the file or the command changed", async () => {
  inFolder(PROJECT);
  const recorded = await watch(serverRunBy("node server.mjs"), "app");
  expect(await changes(recorded, serverRunBy("node server.mjs other-data"), "app")).toEqual([]);
  expect(await changes(recorded, serverRunBy("node preload.mjs"), "app")).toEqual([
    "the file preload.mjs of the MCP server shop is new",
  ]);
  write("app/server.mjs", "// Edited.");
  expect(await changes(recorded, {}, "app")).toEqual(["the file server.mjs of the MCP server shop changed"]);
});

test("JSON that a server imports is not watched if the run wrote it", async () => {
  inFolder({ "app/server.cjs": `require("./orders.json")`, "app/orders.json": "[]" });
  const recorded = await watchedCodeOf({ ...NOTHING_SEEN, ...serverRunBy("node server.cjs") }, "app", 0);
  write("app/orders.json", "[1]");
  expect([Object.keys(recorded[0].files), await changes(recorded, {}, "app")]).toEqual([["server.cjs"], []]);
});

test("a build that git ignores is watched, and one person's ignored file is not", async () => {
  inFolder({
    ".gitignore": "dist/\nlocal.js\n",
    "app/package.json": {},
    "app/dist/server.js": `import "../local.js";`,
    "app/local.js": "",
  });
  execFileSync("git", ["init", "-q"], { env: { PATH: process.env.PATH } });
  expect(Object.keys((await watch(serverRunBy("node dist/server.js"), "app"))[0].files)).toEqual(["dist/server.js"]);
});
