import { sameValue } from "../../core/canonical.js";
import { listed, showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import type { CheckRecord } from "../../core/schemas/check-record.js";
import type { Spent } from "../../core/schemas/report.js";
import { sum } from "../../core/statistics/summary.js";
import { type Shard, WHOLE_SUITE } from "../../gate/verdict/plan.js";

export function namesInShard(names: readonly string[], { index, count }: Shard): string[] {
  return count === 1 ? [...names] : names.toSorted().filter((_, i) => i % count === index - 1);
}

/** Joins the records of all the shards into one, and refuses shards that are missing, repeated or of another check. */
export function joinShards(files: readonly [string, CheckRecord][]): CheckRecord {
  const [firstFile, first] = files[0]!;
  const { count } = first.shard;
  const seen = new Map<number, string>();
  for (const [file, record] of files) {
    const differs = (key: "commit" | "suite" | "plan" | "flags"): boolean =>
      !sameValue(record[key] as Json, first[key] as Json);
    const difference = [
      record.shard.count !== count && "number of shards",
      // If a shard has `code`, `merge` compares its files later, so the digest of edits after the "+" is ignored here.
      (record.code ? record.commit?.split("+")[0] !== first.commit?.split("+")[0] : differs("commit")) && "commit",
      differs("suite") && "scenarios",
      (differs("flags") || record.fail_on_inconclusive !== first.fail_on_inconclusive) && "flags",
      differs("plan") && "baselines or settings",
    ].find(Boolean);
    if (difference)
      throw new UserError(`${file} and ${firstFile} differ in their ${difference}, so they are not of one check.`);
    const { index } = record.shard;
    if (seen.has(index))
      throw new UserError(`${file} and ${seen.get(index)} are both shard ${index}/${count}. Give each once.`);
    seen.set(index, file);
    const names = record.scenarios.map(({ name }) => name).sort();
    const expected = namesInShard(record.suite, record.shard).sort();
    if (!sameValue(names, expected))
      throw new UserError(`${file} must have the scenarios ${listed(expected.map(showName))}. Run that shard again.`);
  }
  for (let index = 1; index <= count; index++)
    if (!seen.has(index))
      throw new UserError(`Shard ${index}/${count} is missing, so there is no verdict. Give the file of every shard.`);

  const records = files.map(([, record]) => record);
  const total = (key: keyof Spent): number => Number(sum(records.map(({ spent }) => spent[key] ?? 0)).toFixed(12));
  const found = new Map(records.flatMap(({ scenarios }) => scenarios.map((one) => [one.name, one])));
  return {
    ...first,
    shard: WHOLE_SUITE,
    notes: [...new Set(records.flatMap(({ notes }) => notes))],
    spent: {
      replays: total("replays"),
      live_runs: total("live_runs"),
      control_runs: total("control_runs") || undefined,
      cost_usd: total("cost_usd"),
      unpriced_runs: total("unpriced_runs"),
      judge_calls: total("judge_calls") || undefined,
      unpriced_judge_calls: total("unpriced_judge_calls") || undefined,
      user_calls: total("user_calls") || undefined,
      unpriced_user_calls: total("unpriced_user_calls") || undefined,
    },
    scenarios: first.suite.map((name) => found.get(name)!),
  };
}
