// Builds the CLI with its dependencies inside. CommonJS starts faster than ES modules do, and Node's time to start
// goes by the bytes and files that it reads. So all that `diff` needs is one file, and it reads no other command's code.
import { createHash } from "node:crypto";
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "rolldown";

/** The dependencies' licences must travel with their code. */
const licenceNotices = {
  name: "licence-notices",
  generateBundle(_, files) {
    const inputs = Object.values(files).flatMap(({ moduleIds = [] }) =>
      moduleIds.map((id) => id.replaceAll("\\", "/")),
    );
    const folders = new Set(inputs.flatMap((file) => file.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
    const notices = [...folders].sort().map((folder) => {
      const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
      return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(`${folder}/${licence}`, "utf8")}`;
    });
    this.emitFile({ type: "asset", fileName: "THIRD-PARTY-LICENSES.txt", source: notices.join("\n\n---\n\n") });
  },
};

/** The MCP SDK carries its own copy of Ajv, to check the results of tool calls. The scan calls no tool. */
const withoutMcpValidator = {
  name: "without-mcp-validator",
  resolveId: (id) => (id === "@modelcontextprotocol/client/_shims" ? "\0mcp-shims" : null),
  load: (id) =>
    id === "\0mcp-shims" ? "export const CORS_IS_POSSIBLE = false; export class DefaultJsonSchemaValidator {}" : null,
};

/** Most runs have no word that could be a key, so secretlint's rules are a file of their own, read on first use. */
const SECRET_RULES = "@secretlint/secretlint-rule-preset-recommend";
const secretRulesOnDemand = {
  name: "secret-rules-on-demand",
  resolveId(id, importer) {
    if (id === "./secret-rules.cjs") return { id, external: "absolute" };
    return id === SECRET_RULES && importer ? "\0secret-rules" : null;
  },
  load: (id) =>
    id === "\0secret-rules"
      ? 'export const creator = { get rules() { return require("./secret-rules.cjs").rules; } };'
      : null,
};

rmSync("dist", { recursive: true, force: true });
cpSync("src/capture/drivers/runners/run_function.py", "dist/runners/run_function.py");
// The same program, a little slower to start, since Node first takes a .js file here for an ES module.
// An old Node must get as far as being told so.
writeFileSync(
  "dist/cli.js",
  '#!/usr/bin/env node\nconst builtIn = process.getBuiltinModule?.("node:module") ?? (await import("node:module"));\n' +
    'builtIn.createRequire(import.meta.url)("./cli.cjs");\n',
  { mode: 0o755 },
);

await build({
  input: { cli: "src/cached-start.ts", "chunks/bin": "src/bin.ts", "chunks/secret-rules": SECRET_RULES },
  platform: "node",
  resolve: { mainFields: ["module", "main"] },
  transform: { target: "node20" },
  plugins: [withoutMcpValidator, secretRulesOnDemand, licenceNotices],
  output: {
    format: "cjs",
    entryFileNames: "[name].cjs",
    chunkFileNames: "chunks/[name].cjs",
    // Names are kept, for the stack in a bug report. One character beyond ASCII would double a file's size in memory.
    minify: { compress: true, mangle: false, codegen: { removeWhitespace: true, asciiOnly: true } },
    codeSplitting: { groups: [{ name: "core", test: /src[\\/](?:cli[\\/](?:main|diff)|extras[\\/]index)\.ts$/ }] },
  },
});
chmodSync("dist/cli.cjs", 0o755);

// What src/cached-start.ts needs to cache the core.
const core = readFileSync("dist/chunks/core.cjs", "utf8");
if (/\bimport\(/.test(core)) throw new Error("The core has an import(), which a cached script cannot run.");
writeFileSync("dist/chunks/core.cjs", `//${createHash("sha256").update(core).digest("hex").slice(0, 16)}\n${core}`);
