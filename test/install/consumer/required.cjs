const assert = require("node:assert");
const { evaluate, loadRuns } = require("agentdiff");
const { tool } = require("agentdiff/sdk");

assert.equal(typeof tool, "function");
Promise.all(process.argv.slice(2).map((path) => loadRuns(path))).then(([before, after]) => {
  assert.equal(evaluate(before, after).status, "fail");
});
