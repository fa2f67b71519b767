import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { defineConfig, type Options } from "tsup";

type BuildPlugin = NonNullable<Options["esbuildPlugins"]>[number];

/** The CLI bundle contains its dependencies, so their licences must travel with it. */
const licenceNotices: BuildPlugin = {
  name: "licence-notices",
  setup(build) {
    build.onEnd(({ metafile }) => {
      const inputs = Object.keys(metafile?.inputs ?? {});
      const folders = new Set(inputs.flatMap((file) => file.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
      const notices = [...folders].sort().map((folder) => {
        const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
        return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(`${folder}/${licence}`, "utf8")}`;
      });
      mkdirSync("dist", { recursive: true });
      writeFileSync("dist/THIRD-PARTY-LICENSES.txt", notices.join("\n\n---\n\n"));
    });
  },
};

/** Replaces each function and class of the modules that `filter` matches by one from a bundle beside this one. */
function borrowing(filter: RegExp, declarationOf: (name: string) => string): BuildPlugin {
  return {
    name: "borrowing",
    setup(build) {
      build.onResolve({ filter: /^\.\/(?:pages|program)\.cjs$/ }, () => ({ external: true }));
      build.onLoad({ filter }, ({ path }) => {
        const exported = [...readFileSync(path, "utf8").matchAll(/^export (?:function|class) (\w+)/gm)];
        return { contents: exported.map(([, name]) => `export ${declarationOf(name!)}`).join("\n") };
      });
    },
  };
}

/** The HTML pages are a bundle of their own, which is read only when one of their functions is called. */
const pagesOnDemand = borrowing(
  /reporters[\\/]html[\\/].*-page\.ts$/,
  (name) => `function ${name}(...args) { return require("./pages.cjs").${name}(...args); }`,
);

/** A second copy of `ExactInteger` would fail `instanceof`. */
const sharedJson = borrowing(/model[\\/]json\.ts$/, (name) => `const { ${name} } = require("./program.cjs").json;`);

/** Leaves out our modules of which nothing is used, and with them zod and the terminal's libraries. */
const onlyWhatIsUsed: BuildPlugin = {
  name: "only-what-is-used",
  setup(build) {
    build.onResolve({ filter: /^\..*\.js$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path.replace(/js$/, "ts")),
      sideEffects: false,
    }));
  },
};

rmSync("dist", { recursive: true, force: true });
cpSync("src/capture/runners/run_function.py", "dist/runners/run_function.py");
writeFileSync(
  "dist/cli.js",
  '#!/usr/bin/env node\nprocess.getBuiltinModule("node:module").createRequire(import.meta.url)("./program.cjs");\n',
  { mode: 0o755 },
);

export default defineConfig([
  { entry: ["src/index.ts", "src/sdk.ts", "src/vitest.ts"], format: "esm", target: "node20", dts: true },
  { entry: { "runners/run-function": "src/capture/runners/run-function.ts" }, format: "esm", target: "node20" },
  {
    entry: { pages: "src/reporters/html/index.ts" },
    format: "cjs",
    target: "node20",
    noExternal: ["fast-json-stable-stringify"],
    esbuildPlugins: [sharedJson, onlyWhatIsUsed],
  },
  {
    // One CommonJS file starts faster than ES modules do. A command's code is still run only on demand.
    entry: { program: "src/cli/bin.ts" },
    format: "cjs",
    target: "node20",
    shims: true,
    // The price table is large and loaded on demand, so it stays a package of its own.
    noExternal: [/^(?!@pydantic\/genai-prices)/],
    minifyWhitespace: true,
    minifySyntax: true,
    esbuildPlugins: [licenceNotices, pagesOnDemand],
    esbuildOptions(options) {
      options.mainFields = ["module", "main"];
    },
  },
]);
