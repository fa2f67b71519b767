// Verifies the file that a pull request's check wrote, before the bot relies on any of it.

import { redactAndPrice } from "../../../adapters/redact-and-price.js";
import { storedAgent } from "../../../capture/exchanges/redact.js";
import { listed, showName } from "../../../core/display.js";
import { Redactor } from "../../../core/redaction/redactor.js";
import type { Cassette } from "../../../core/schemas/cassette.js";
import type { CheckRecord, ScenarioRecord } from "../../../core/schemas/check-record.js";
import type { Settings } from "../../../core/schemas/settings.js";
import type { Scenario } from "../../../project/config/project.js";
import { type Snapshot, shortCommit } from "../../../project/git/snapshot.js";
import { cassettePathOf } from "../../../project/store/folders.js";
import { Refusal } from "./request.js";

/**
 * Refuses the record unless it is a check of this commit, and of exactly these scenarios. It returns the record with
 * its runs redacted again.
 */
export function verifiedRecord(
  record: CheckRecord,
  scenarios: readonly Scenario[],
  settings: Settings,
  head: Snapshot,
): CheckRecord {
  if (record.head !== head.commit) {
    throw new Refusal(
      `The check did not run on ${shortCommit(head.commit)}. Its workflow must check out the head commit, and give --pr.`,
    );
  }
  const byName = new Map(record.scenarios.map((found) => [found.name, found]));
  const unrun = scenarios.flatMap(({ name }) => (byName.delete(name) ? [] : showName(name)));
  const advice = 'Give "github approve" the same scenarios and tags as the gate\'s check.';
  if (unrun.length || record.shard.count > 1)
    throw new Refusal(
      `The check did not run ${listed(unrun) || "every shard"}, so a green one would say too much. ${advice}`,
    );
  if (record.scenarios.length > scenarios.length)
    throw new Refusal(
      `The check ran more than the gate's scenarios: ${listed([...byName.keys()].map(showName)) || "one twice"}. ${advice}`,
    );

  const verified = record.scenarios.map((found) => {
    const scenario = scenarios.find(({ name }) => name === found.name)!;
    // A project may keep its cassettes out of git.
    const isKept = head.has(head.pathOf(cassettePathOf(scenario.baselinePath))!);
    const cassette = isKept ? trustedCassette(found, scenario, settings) : undefined;
    return { ...found, runs: redactAndPrice(found.runs, settings, {}), cassette };
  });
  return { ...record, scenarios: verified };
}

/**
 * A cassette names a command and its folder, which a later check may run. So both are taken from the commit's config,
 * and not from the untrusted record.
 */
function trustedCassette(
  { name, cassette, runs }: ScenarioRecord,
  scenario: Scenario,
  { redaction }: Settings,
): Cassette | undefined {
  if (!cassette) return undefined;
  if (!runs.some(({ trace_id }) => trace_id === cassette.run_id))
    throw new Refusal(`The check's cassette for ${showName(name)} is of none of its runs.`);
  const { agent, cwd, env = {} } = scenario;
  return { ...cassette, agent: storedAgent(agent, new Redactor(redaction, env)), cwd };
}
