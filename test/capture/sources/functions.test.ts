import { cpSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { placesInStack } from "../../../src/capture/sources/stack.js";
import { inFolder } from "../../support/cli.js";
import { changes, misjudgedEdits, watch, write } from "./watching.js";

/** What the SDK would report of a function whose stack has the lines marked FRAME_0, FRAME_1 and so on. */
function wrappedIn(files, folder = ".") {
  const places = Object.keys(files).flatMap((file) =>
    readFileSync(resolve(folder, file), "utf8")
      .split("\n")
      .flatMap((text, i) =>
        /FRAME_\d/.test(text) ? { file: resolve(folder, file), line: i + 1, mark: /FRAME_\d/.exec(text)[0] } : [],
      ),
  );
  const source = { stack: places.sort((a, b) => a.mark.localeCompare(b.mark)) };
  return { wrappedFunctions: new Map([["", { kind: "tool", name: "refund", source }]]) };
}

const JAVASCRIPT = {
  "helpers, constants and imports": {
    "agent.ts": `
import { tool } from "agentdiff/sdk";
import { send, IDLE_import } from "./pay.js";
import { other } from "./other.js";
import "./setup.js";
const PROMPT = "IDLE_prompt";
const RATE = "USED_rate", { fee } = { fee: "USED_fee" };
const order = "IDLE_shadowed";
const note = "USED_shorthand";
function cents(amount: number) { return amount * RATE + fee + "USED_helper"; }
function unrelated() { return other("IDLE_function"); }
const tools = {
  lookup: () => "IDLE_sibling",
  refund: tool("refund", async ({ order, amount }) => { // FRAME_0
    const { late } = await import("./late.js");
    return send(order, cents(amount), { note }, \`\${late}\`, "USED_body");
  }),
};
await converse(PROMPT, tools, "IDLE_main");`,
    "pay.ts": `export * from "./deep"; import rates from "./rates.json"; // USED_module`,
    "deep/index.ts": `export const send = "USED_deep";`,
    "rates.json": `["USED_json"]`,
    "late.js": "// USED_late",
    "setup.js": "// USED_setup",
    "other.js": "// IDLE_module",
    "README.md": "IDLE_readme",
  },
  "state that other statements set up": {
    "agent.mjs": `
import fs from "node:fs";
import { tool as recorded } from "agentdiff/sdk";
const rates = new Map(), limits = {};
let mode;
rates.set("usd", "USED_method");
Object.assign(limits, { most: "USED_argument" });
limits.least = "USED_member";
function choose(value) { mode = value + "USED_setter"; }
function main() { choose("USED_call"); ask("IDLE_prompt"); }
fs.writeFileSync("log", "IDLE_library");
function show() { const limits = {}; limits.most = "IDLE_local"; return rates.get("IDLE_read"); }
function refund() { fs.rmSync(rates, limits, mode); }
export default recorded(refund); // FRAME_0`,
  },
  "a factory and its caller": {
    "wrap.cjs": `
const sdk = require("agentdiff/sdk");
exports.other = "IDLE_export";
exports.wrapAll = function (all) {
  const prompt = "IDLE_local";
  return Object.entries(all).map(([name, work]) =>
    sdk.tool(name, work)); // FRAME_0
};`,
    "agent.cjs": `
const { wrapAll } = require("./wrapping.cjs");
const { refund } = require("./refund.cjs");
const tools = wrapAll({ refund }); // FRAME_1
run("IDLE_prompt", tools);`,
    "refund.cjs": "// USED_passed",
  },
  "a class and what it is given": {
    "agent.ts": `
import { Payments } from "./payments";
class Shop {
  constructor(private payments: unknown) {}
  refund = tool("refund", () => this.send()); // FRAME_0
  send() { return "USED_method"; }
}
const shop = new Shop(new Payments(), "USED_argument");
run("IDLE_prompt");`,
    "payments.ts": "// USED_injected",
  },
  "aliases and computed imports": {
    "tsconfig.json": `{ "compilerOptions": { "paths": { "@/*": ["./lib/*"] } } } // a comment`,
    "package.json": `{ "imports": { "#db": "./db.js" } }`,
    "agent.ts": `
import { a } from "@/pay";
import { b } from "#db";
tool("refund", (kind) => import(\`./kinds/\${kind}.js\`).then(a, b)); // FRAME_0`,
    "lib/pay.ts": "// USED_alias",
    "db.ts": "// USED_subpath",
    "kinds/card.js": "// USED_computed",
    "other.ts": "// IDLE_module",
  },
  "a file that cannot be parsed, which counts whole": {
    "agent.ts": `import "./a"; import { b } from "./b"; const = = "USED_prompt";\ntool("refund", () => 1); // FRAME_0`,
    "b.ts": "// USED_import",
  },
  "a line with no call of the SDK, whose file counts whole": { "agent.js": `const a = "USED_a";\nrun(); // FRAME_0` },
  "eval, which can reach the whole file": { "agent.js": `const a = "USED_a";\ntool("a", (b) => eval(b)); // FRAME_0` },
};

const PYTHON = {
  "helpers, constants and imports": {
    "agent.py": `
import asyncio, stripe
from agentdiff_sdk import tool
from shop.pay import (send,  # a comment
    IDLE_import)
import other

PROMPT = "IDLE_prompt"
RATE: str = "USED_rate"
LIMIT = "USED_default"
NOTE = "USED_format"
order = "IDLE_shadowed"
stripe.api_version = "USED_setting"
agent = Agent("IDLE_agent")

def cents(amount):
    return amount * RATE + "USED_helper"

def numbers():
    order = other.call("IDLE_function", 1.)
    yield

@agent.tool("IDLE_decorator")  # FRAME_0
@tool
@retry("USED_decorator")
async def refund(order, amount, LIMIT=LIMIT):
    from shop import late
    await asyncio.sleep(0)
    return stripe.send(send(order, cents(amount), PROMPT=f"{NOTE}"), "USED_body")

# IDLE_comment
if __name__ == "__main__":
    asyncio.run(agent.run(PROMPT, "IDLE_main"))`,
    "shop/__init__.py": "# USED_package",
    "shop/pay.py": "from . import deep\nfrom .more.rates import *  # USED_module",
    "shop/deep.py": "# USED_relative",
    "shop/more/rates.py": "# USED_namespace",
    "shop/late.py": "# USED_late",
    "shop/unused.py": "# IDLE_sibling",
    "other.py": "# IDLE_module",
  },
  "state that other statements set up": {
    "agent.py": `
HANDLERS = {}
mode = None
try:
    import fast as codec
except ImportError:
    codec = "USED_fallback"

def register(work):
    HANDLERS[work.__name__] = work

@register
def card():
    return "USED_registered"

def choose(value):
    global mode
    mode = value

def main():
    choose("USED_call")
    ask("IDLE_prompt")

class Other:
    mode = "IDLE_attribute"

def refund(kind):
    return HANDLERS[kind](mode, codec)

agent = Agent("IDLE_agent", tools=[tool("refund")(refund)])  # FRAME_0`,
    "fast.py": "# USED_optional",
  },
  "a method and a factory": {
    "agent.py": `
import payments

class Shop:
    @tool  # FRAME_0
    def refund(self):
        return self.send()

    def send(self):
        return "USED_method"

shop = Shop(payments.Client(), "USED_argument")
run("IDLE_prompt")`,
    "payments.py": "# USED_injected",
  },
  "other folders on the module path, and computed imports": {
    "agent.py": `
sys.path.insert(0, str(Path(__file__).parent / "extra"))
import near, money

@tool  # FRAME_0
def refund(kind):
    return importlib.import_module(f"kinds.{kind}").run(near, money)`,
    "extra/near.py": "# USED_inserted",
    "packages/money/pyproject.toml": "",
    "packages/money/src/money/__init__.py": "# USED_workspace",
    "kinds/card.py": "# USED_computed",
    "other.py": "# IDLE_module",
  },
};

describe.each([
  ["JavaScript", JAVASCRIPT],
  ["Python", PYTHON],
])("in %s, only the code that a function uses counts", (_, cases) => {
  test.each(Object.entries(cases))("%s", async (_, files) => {
    inFolder(files);
    const recorded = await watch(wrappedIn(files));
    expect(await changes(recorded, wrappedIn(files))).toEqual([]);
    expect(await misjudgedEdits(files, recorded)).toEqual([]);
  });
});

test.each([JAVASCRIPT, PYTHON].map((cases) => cases["helpers, constants and imports"]))(
  "digests are the same in another folder, with CRLF, and below new lines",
  async (files) => {
    inFolder(Object.fromEntries(Object.entries(files).map(([name, text]) => [`here/${name}`, text])));
    cpSync("here", "far/away", { recursive: true });
    for (const [name, text] of Object.entries(files))
      write(`far/away/${name}`, (name.startsWith("agent.") ? `\n\n${text}` : text).replaceAll("\n", "\r\n"));
    expect(await watch(wrappedIn(files, "far/away"), "far/away")).toEqual(
      await watch(wrappedIn(files, "here"), "here"),
    );
  },
);

test("a cause names the tool and the file that was edited, or is gone", async () => {
  const files = JAVASCRIPT["helpers, constants and imports"];
  inFolder(files);
  const recorded = await watch(wrappedIn(files));
  write("pay.ts", "export const send = 1;");
  rmSync("late.js");
  expect(await changes(recorded)).toEqual([
    "the code of the tool refund in late.js is gone",
    "the code of the tool refund in pay.ts changed",
  ]);
});

test("another function under the same name is a change, though the old one is still there", async () => {
  const files = { "a.js": `tool("refund", () => 1); // FRAME_0`, "b.js": `tool("refund", () => 2); // FRAME_0` };
  inFolder(files);
  expect(await changes(await watch(wrappedIn({ "a.js": "" })), wrappedIn({ "b.js": "" }))).toEqual([
    "the code of the tool refund in b.js is new",
  ]);
});

test("an SDK that does not say where a function is works on either side of a recording", async () => {
  const files = { "a.py": "@tool  # FRAME_0\ndef refund(): return 1" };
  inFolder(files);
  const older = { wrappedFunctions: new Map([["", { kind: "tool", name: "refund" }]]) };
  const [byOlder, byNewer] = [await watch(older), await watch(wrappedIn(files))];
  expect([await changes(byOlder, wrappedIn(files)), await changes(byNewer, older)]).toEqual([[], []]);
  write("a.py", "@tool\ndef refund(): return 2");
  expect(await changes(byNewer, older)).toEqual(["the code of the tool refund in a.py changed"]);
});

test("a workspace's package is the project's own, even without .git, and an installed one is not", async () => {
  const files = { "app/a.js": `import a from "pay"; import b from "lib";\ntool("refund", () => a(b)); // FRAME_0` };
  inFolder({
    ...files,
    ".git/HEAD": "",
    "pay/package.json": { name: "pay", exports: { import: "./main.js" } },
    "pay/main.js": "",
    "node_modules/lib/index.js": "",
  });
  symlinkSync(resolve("pay"), "node_modules/pay", "junction");
  const recorded = await watch(wrappedIn(files), "app");
  expect(Object.keys(recorded[0].files)).toEqual(["../pay/main.js", "a.js"]);
  rmSync(".git", { recursive: true });
  expect(await changes(recorded, wrappedIn(files), "app")).toEqual([]);
});

test("a stack is read up to the module's loader", () => {
  const stack = `Error
    at wrapAll (file:///my%20app/wrap.mjs:3:9)
    at Array.map (<anonymous>)
    at <instance_members_initializer> (/app (old)/shop.ts:5:1)
    at new Shop (/app (old)/shop.ts:3:1)
    at async /app (old)/agent.ts:7:2
    at Module._compile (node:internal/modules/cjs/loader:1521:14)
    at Object.<anonymous> (/app/importer.cjs:1:1)`;
  expect(placesInStack(stack)).toEqual([
    { file: "/my app/wrap.mjs", line: 3 },
    { file: "/app (old)/shop.ts", line: 5 },
    { file: "/app (old)/agent.ts", line: 7 },
  ]);
});
