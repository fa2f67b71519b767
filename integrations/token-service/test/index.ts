// No file here is named *.test.ts, because the root project's Vitest would collect it.
import assert from "node:assert/strict";
import { it } from "node:test";
import "./token.cases";
import "./config.cases";
import { stop } from "./support/runtime";
import { SECRET } from "./support/service";

it("the log of all the above holds grants and refusals, and no secret", async () => {
  const log = await stop();
  assert.match(log, /200 Gave a token to acme\/agent/);
  assert.match(log, /403 The event pull_request/);
  assert.doesNotMatch(log, SECRET);
});
