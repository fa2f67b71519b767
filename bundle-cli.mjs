// Builds the CommonJS files: the CLI, and the library for a `require` that cannot load ES modules, such as Jest's.
//
// tsup cannot build the CLI. Start-up time grows with the bytes and files that Node reads, so all that `diff` needs must
// be one file with no other command's code in it, and esbuild cannot be told what goes in a chunk. This is the extra CPU
// time of a small `diff` built by tsup (Node 20, median of 21 interleaved runs). A fresh install, as in CI, has no cache.
//
//                                                with V8's cache   without
//   one file, large libraries left out           +10%              +16%
//   the same, with names mangled                  +7%              +15%
//   split into CommonJS chunks                   +19%              +18%
//   split into ES modules (no cache on Node 20)                    +41%
import { createHash } from "node:crypto";
import { chmodSync, cpSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "rolldown";

/** These files and all that they import statically become chunks/core.cjs. `realpathSync` throws if one has moved. */
const CORE = ["src/cli/main.ts", "src/cli/commands/diff.ts", "src/extras/index.ts"].map((path) => realpathSync(path));
const SECRET_RULES = "@secretlint/secretlint-rule-preset-recommend";
const STUBS = {
  // Most runs have no word that could be a key, so secretlint's rules are a file of their own, read on first use.
  [SECRET_RULES]: 'export const creator = { get rules() { return require("./secret-rules.cjs").rules; } };',
  // The MCP SDK carries its own copy of Ajv to check the results of tool calls, and the scan calls no tool.
  "@modelcontextprotocol/client/_shims":
    "export const CORS_IS_POSSIBLE = false; export class DefaultJsonSchemaValidator {}",
};

const stubs = {
  name: "stubs",
  resolveId(id, importer) {
    if (id === "./secret-rules.cjs") return { id, external: "absolute" };
    return importer && Object.hasOwn(STUBS, id) ? `\0${id}` : null;
  },
  load: (id) => (id.startsWith("\0") ? STUBS[id.slice(1)] : null),
};

rmSync("dist", { recursive: true, force: true });
const { output } = await build({
  input: {
    cli: "src/cached-start.ts",
    index: "src/index.ts",
    sdk: "src/sdk.ts",
    "chunks/bin": "src/bin.ts",
    "chunks/secret-rules": SECRET_RULES,
  },
  platform: "node",
  resolve: { mainFields: ["module", "main"] },
  transform: { target: "node20" },
  plugins: [stubs],
  output: {
    format: "cjs",
    entryFileNames: "[name].cjs",
    chunkFileNames: "chunks/[name].cjs",
    // Names are kept, for the stack in a bug report. One character beyond ASCII would double a file's size in memory.
    minify: { compress: true, mangle: false, codegen: { removeWhitespace: true, asciiOnly: true } },
    codeSplitting: { groups: [{ name: "core", test: (id) => CORE.includes(resolve(id)) }] },
  },
});
// Every Node process of an agent loads this one file, so it shares no chunk with the rest.
await build({
  input: "src/capture/hooks/node/main.ts",
  platform: "node",
  transform: { target: "node16" },
  output: { format: "cjs", file: "dist/hooks/node.cjs" },
});
await build({
  input: "src/capture/hooks/node/mcp-relay.ts",
  platform: "node",
  transform: { target: "node20" },
  output: { format: "cjs", file: "dist/hooks/mcp-relay.cjs" },
});
cpSync("src/capture/hooks/python", "dist/hooks/python", {
  recursive: true,
  filter: (path) => !path.endsWith("__pycache__"),
});
chmodSync("dist/cli.cjs", 0o755);
cpSync("src/capture/drivers/runners/run_function.py", "dist/runners/run_function.py");
// cli.js is the same program as an ES module. It must run on an old Node too, so that the user is told to upgrade.
writeFileSync(
  "dist/cli.js",
  '#!/usr/bin/env node\nconst builtIn = process.getBuiltinModule?.("node:module") ?? (await import("node:module"));\n' +
    'builtIn.createRequire(import.meta.url)("./cli.cjs");\n',
  { mode: 0o755 },
);

// src/cached-start.ts names its cache after the digest on the core's first line.
const core = readFileSync("dist/chunks/core.cjs", "utf8");
if (/\bimport\(/.test(core)) throw new Error("The core has an import(), which a cached script cannot run.");
writeFileSync("dist/chunks/core.cjs", `//${createHash("sha256").update(core).digest("hex").slice(0, 16)}\n${core}`);

// Licences must travel with the code. test/package/bundle.test.ts checks package.json against this list of packages.
const modules = output.flatMap(({ moduleIds = [] }) => moduleIds.map((id) => id.replaceAll("\\", "/")));
const folders = new Set(modules.flatMap((id) => id.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
const notices = [...folders].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  return `=== ${name}@${version}\n\n${readFileSync(`${folder}/${licence}`, "utf8")}`;
});
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", notices.join("\n\n"));
