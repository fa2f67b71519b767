#!/usr/bin/env node
// Starts the CLI with V8's compiled form of its core, which saves a quarter of a small diff's time. Node 20 has no such
// cache of its own. Like Python's bytecode, the cache lies beside the code, so only someone who can change the code can
// change the cache.
import fs from "node:fs";
import Module, { createRequire } from "node:module";
import { dirname } from "node:path";
import { Script } from "node:vm";
import { nodeProblem } from "./cli/node-version.js";

const load = createRequire(__filename);
const problem = nodeProblem(process.versions.node);
if (problem) {
  console.error(`error: ${problem}`);
  process.exitCode = 2;
} else if (process.argv[2] === "mcp" && process.argv[3] === "--" && process.argv[4]) {
  // An agent waits for the relay at each start of a server, so it loads none of the rest.
  load("./hooks/mcp-relay.cjs");
} else {
  if (!process.env.NODE_DISABLE_COMPILE_CACHE) preload(load.resolve("./chunks/core.cjs"));
  load("./chunks/bin.cjs");
}

/** Runs a CommonJS file from its cache, if it has one, and leaves it where `require` will find it. */
function preload(file: string): void {
  const source = fs.readFileSync(file, "utf8");
  // V8 checks only the source's length, so the cache's name has the digest that the build put on the first line.
  const cache = `${file}.${source.slice(2, source.indexOf("\n"))}.${process.version}-${process.arch}.cache`;
  const cachedData = ignoringErrors(() => fs.readFileSync(cache));
  const script = new Script(`(function(exports,require,module,__filename,__dirname){${source}\n})`, {
    filename: file,
    cachedData,
  });
  const module = Object.assign(new Module(file), { filename: file, loaded: true });
  load.cache[file] = module;
  script.runInThisContext()(module.exports, createRequire(file), module, file, dirname(file));
  // The cache holds only the functions that have run, so it is saved only after the commands that run the most code.
  const isWorthCaching = process.argv[2] === "diff" || process.argv[2] === "check";
  if (isWorthCaching && (!cachedData || script.cachedDataRejected))
    process.on("exit", (code) => code < 2 && saveCache(cache, script));
}

function saveCache(cache: string, script: Script): void {
  const temporary = `${cache}.${process.pid}`;
  ignoringErrors(() => {
    fs.accessSync(dirname(cache), fs.constants.W_OK);
    fs.writeFileSync(temporary, script.createCachedData(), { flush: true });
    fs.renameSync(temporary, cache);
  });
  ignoringErrors(() => fs.unlinkSync(temporary));
}

/** An install may be read-only, and the CLI works without a cache, so no failure here is reported. */
function ignoringErrors<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
