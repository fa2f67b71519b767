// Runs a test file as Jest does by default: in a realm of its own, with no ES modules and no import().
// usage: node --no-experimental-require-module jest-sandbox.cjs FILE
const { readFileSync } = require("node:fs");
const { createRequire, isBuiltin } = require("node:module");
const { dirname } = require("node:path");
const { compileFunction, createContext, runInContext } = require("node:vm");

const tests = [];
const context = createContext({ test: (name, body) => tests.push([name, body]) });
const ownGlobals = runInContext("Object.getOwnPropertyNames(globalThis)", context);
for (const name of Object.getOwnPropertyNames(globalThis))
  if (!ownGlobals.includes(name)) Object.defineProperty(context, name, { get: () => globalThis[name] });

const modules = new Map();
function load(file) {
  if (!modules.has(file)) {
    const module = { exports: {} };
    modules.set(file, module);
    const parameters = ["exports", "require", "module", "__filename", "__dirname"];
    const run = compileFunction(readFileSync(file, "utf8"), parameters, { filename: file, parsingContext: context });
    const { resolve } = createRequire(file);
    run(module.exports, (id) => (isBuiltin(id) ? require(id) : load(resolve(id))), module, file, dirname(file));
  }
  return modules.get(file).exports;
}

async function main() {
  load(process.argv[2]);
  for (const [name, body] of tests) {
    await body();
    console.log(`ok ${name}`);
  }
}
main();
