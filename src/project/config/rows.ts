// What a command needs to know of data sets, without the code that reads them.

import { groupBy } from "../../core/collections.js";
import type { Settings } from "../../core/schemas/settings.js";
import { scenariosIn } from "../../gate/policy.js";

export function hasUnreadDataSet(settings: Settings): boolean {
  return [...scenariosIn(settings).values()].some(({ cases }) => cases !== undefined);
}

/** Maps the name of each data set to the names of its rows' scenarios. */
export function rowsByDataSet({ rows = new Map() }: Settings): Map<string, string[]> {
  return groupBy(rows.keys(), (name) => rows.get(name)!.dataSet);
}

/** Replaces each word that names a data set by those of its rows that are among `known`, if there are any. */
export function withRowNames(words: readonly string[], known: Iterable<string>, settings: Settings): string[] {
  const [dataSets, names] = [rowsByDataSet(settings), new Set(known)];
  return words.flatMap((word) => {
    const rows = dataSets.get(word)?.filter((name) => names.has(name));
    return rows?.length ? rows : word;
  });
}
