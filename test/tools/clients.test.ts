// The forward proxy with clients that `npm test` does not have.
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { agentdiff, baselineRuns, chatModel, replay } from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { expectClientsToReplay } from "../support/clients.js";
import { secureServer, trusting } from "../support/https.js";

test.each(["22", "24"].map((version) => [version, resolve(`.tools/node${version}/bin/node`)]))(
  "each HTTP client of Node %s is recorded and replayed",
  (_, node) => expectClientsToReplay(node),
);

test("curl is recorded and replayed, and with roots of its own it gets the fix", async () => {
  const [model, shop] = [await chatModel("Hi."), await secureServer(() => "paid", "127.0.0.1")];
  const script = (
    options,
  ) => `curl -sS -o /dev/null "$OPENAI_BASE_URL/chat/completions" -d '{"model":"m","messages":[]}'
    curl -sS ${options} ${shop.url}/refunds -d amount=20`;
  inFolder({ "agent.sh": script("") });
  const record = () => agentdiff("record -n 1 -- sh agent.sh", { ...model.env, ...trusting("CURL_CA_BUNDLE") });
  await record();
  expect(baselineRuns()[0].final_output).toEqual({ result: '"paid"' });
  expect(await replay()).toMatchObject({ passed: true, replayed_requests: 2, changed_output: null });
  writeFileSync("agent.sh", script("--cacert root.pem"));
  expect(await record()).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(
      /refused the certificate.*SSL_CERT_FILE.*"127\.0\.0\.1" to \[capture\] pass_through/s,
    ),
  });
  expect(shop.requests).toHaveLength(1);
});
