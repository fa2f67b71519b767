// Holds every known version of a prompt, whether it is tracked or only seen in a run, with the runs that used it.

import { ensure, minBy } from "../../core/collections.js";
import { sha256 } from "../../core/digest.js";
import { showValue } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { knownMean } from "../../core/statistics/summary.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { dropUnreliableScores } from "../../gate/runs/judge-scores.js";
import { freshNameMasker } from "./fresh-names.js";
import type { PromptList, PromptVersion } from "./schema.js";
import type { TrackedPrompt } from "./store.js";
import type { PromptNormaliser } from "./text.js";

const VERSION_NUMBER = /^v(\d+)$/i;
const HASH_PREFIX = /^[\da-f]{4,64}$/i;

export interface Version {
  hash: string;
  text: string;
  tracked?: TrackedPrompt;
  /** The keys are the names of scenarios. */
  runs: Map<string, AgentTrace[]>;
  /** If no run used exactly this text, this is the longer version whose runs stand in for it. */
  partOf?: Version;
}

export class PromptCatalogue {
  private readonly byText = new Map<string, Version>();

  constructor(
    tracked: readonly TrackedPrompt[],
    private readonly normaliser: PromptNormaliser,
  ) {
    for (const one of tracked) this.versionOf(one.text).tracked = one;
  }

  get versions(): Version[] {
    return [...this.byText.values()];
  }

  ofFile(path: string, content: string): Version {
    return this.versionOf(this.normaliser.ofFile(path, content));
  }

  /** Returns the versions that these runs used. */
  addRuns(suite: ReadonlyMap<string, readonly AgentTrace[]>): Version[] {
    const seen = new Set<Version>();
    const all = [...suite].flatMap(([scenario, runs]) =>
      runs.map((run) => ({ scenario, run, texts: this.normaliser.ofRun(run) })),
    );
    const mask = freshNameMasker(all.map(({ texts }) => texts));
    for (const { scenario, run, texts } of all) {
      const versions = texts.map((text) => this.versionOf(mask(text)));
      // A version that was tracked before its names were known to be fresh keeps its run.
      const exact = texts.flatMap((text) => this.byText.get(text) ?? []);
      for (const version of new Set([...versions, ...exact])) ensure(version.runs, scenario, () => []).push(run);
      for (const version of versions) seen.add(version);
    }
    return [...seen];
  }

  /**
   * An agent may read "Be brief." from a file and send "Be brief. The user is Ann." So a version that no run used
   * borrows the runs of the shortest prompt that contains its text. It does not borrow those of a prompt that also
   * contains a longer version of it with no runs, since that version is the likelier source.
   */
  withBorrowedRuns(version: Version): Version {
    if (version.runs.size) return version;
    const longer = this.versions.filter(
      (other) => other !== version && !other.runs.size && other.text.includes(version.text),
    );
    const containing = this.versions.filter(
      ({ runs, text }) =>
        runs.size && text.includes(version.text) && !longer.some((other) => text.includes(other.text)),
    );
    const partOf = minBy(containing, ({ text }) => text.length);
    return partOf ? { ...version, runs: partOf.runs, partOf } : version;
  }

  /** Returns the scenarios in which some run's prompt contains this version's text. */
  scenariosContaining({ text }: Version): string[] {
    return this.versions.flatMap((other) => (other.text.includes(text) ? [...other.runs.keys()] : []));
  }

  /** Finds a version by its number (vN), a tag, or the start of its hash. */
  find(word: string): Version | undefined {
    const number = Number(VERSION_NUMBER.exec(word)?.[1]);
    const named = this.versions.filter(({ tracked }) => tracked?.number === number || tracked?.tags.includes(word));
    const start = HASH_PREFIX.test(word) ? word.toLowerCase() : undefined;
    const found = named.length || !start ? named : this.versions.filter(({ hash }) => hash.startsWith(start));
    if (found.length < 2) return found[0];
    throw new UserError(
      `${showValue(word)} fits ${found.length} versions. Give the hash that "agentdiff prompt list" shows.`,
    );
  }

  /**
   * Numbers the versions that have no number yet, and returns every record that has changed. A tag that another version
   * has is moved to this one.
   */
  track(versions: readonly Version[], tags: readonly string[]): TrackedPrompt[] {
    if (tags.length && versions.length > 1)
      throw new UserError(`A tag names one version, and there are ${versions.length}. Track them one at a time.`);
    const bad = tags.find((tag) => !tag || VERSION_NUMBER.test(tag));
    if (bad !== undefined) throw new UserError(`${showValue(bad)} cannot be a tag. Choose a word that is not vN.`);
    const before = new Set(this.versions.map(({ tracked }) => tracked));
    let last = this.versions.reduce((most, { tracked }) => Math.max(most, tracked?.number ?? 0), 0);
    for (const version of versions) {
      const { hash, text } = version;
      version.tracked ??= { hash, number: ++last, tags: [], tracked_at: new Date().toISOString(), text };
    }
    for (const version of tags.length ? this.versions : []) {
      const others = version.tracked?.tags.filter((tag) => !tags.includes(tag)) ?? [];
      const now = version === versions[0] ? [...others, ...new Set(tags)] : others;
      if (version.tracked && String(now) !== String(version.tracked.tags))
        version.tracked = { ...version.tracked, tags: now };
    }
    return this.versions.flatMap(({ tracked }) => (tracked && !before.has(tracked) ? tracked : []));
  }

  private versionOf(text: string): Version {
    return ensure(this.byText, text, () => ({ hash: sha256(text), text, runs: new Map() }));
  }
}

export function promptListOf(catalogue: PromptCatalogue, chosen = catalogue.versions): PromptList {
  const versions = chosen.map((version) => describeVersion(catalogue.withBorrowedRuns(version)));
  return { kind: "agentdiff_prompts", schema_version: REPORT_VERSION, versions };
}

export function describeVersion({ hash, text, tracked, runs, partOf }: Version): PromptVersion {
  const all = [...runs.values()].flatMap((some) => dropUnreliableScores(some).runs);
  return {
    hash,
    number: tracked?.number ?? null,
    tags: tracked?.tags ?? [],
    tracked_at: tracked?.tracked_at ?? null,
    text,
    part_of: partOf?.hash ?? null,
    runs: all.length,
    pass_rate: knownMean(all.map(({ success }) => (success === undefined ? null : Number(success)))),
    scenarios: [...runs.keys()],
  };
}
