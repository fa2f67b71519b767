// Decides whether a test replays or goes live, whether its replay holds, and whether its cassette is written.
import { existsSync, rmSync } from "node:fs";
import { dirname, relative } from "node:path";
import { conflictLine } from "../../adapters/conflicts.js";
import { parseDocument } from "../../adapters/document.js";
import { isModelCall, isRead } from "../../capture/protocols/other-calls.js";
import { rerunOf } from "../../capture/replay/rerun.js";
import { describeMiss, requestNameOf } from "../../capture/replay/wording.js";
import type { Capture } from "../../capture/result/capture.js";
import { changedCode } from "../../capture/sources/watched-code.js";
import { listed } from "../../core/display.js";
import type { Environment } from "../../core/environment.js";
import { UserError } from "../../core/errors.js";
import { Redactor } from "../../core/redaction/redactor.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { Settings } from "../../core/schemas/settings.js";
import { findConfig } from "../../project/config/find.js";
import { readConfig } from "../../project/config/load.js";
import { withinSizeLimit } from "../../project/store/baselines.js";
import { cassetteText, parseCassette } from "../../project/store/cassette/format.js";
import { readText } from "../../project/store/read.js";
import { writeWholeSync } from "../../project/store/write.js";
import { cassettePathFor } from "./files.js";
import type { Answer, Begin, End } from "./messages.js";
import { isStandIn, keysLacking, realVariables } from "./stand-ins.js";
import { startTestRun, type TestRun } from "./test-run.js";
import { cassetteToKeep } from "./varying.js";
import { codeChangeText, keyAdvice, missText, neverMadeText } from "./wording.js";

export class RecordedTest {
  private readonly path: string;
  private readonly shownPath: string;
  private settings: Settings = {};
  private cassette?: Cassette;
  /** These keys are not set, so the test cannot go live. */
  private lacking: string[] = [];
  /** This says why a test that has a cassette is live from its start. */
  private change?: string;
  private run?: TestRun;
  private readonly warnings: string[] = [];

  constructor(private readonly test: Begin) {
    this.path = cassettePathFor(test.file, test.name);
    this.shownPath = relative(test.cwd, this.path);
  }

  async begin(): Promise<Answer> {
    const { name, command, cwd, env, update, flag } = this.test;
    const standIns = Object.keys(env).filter((variable) => isStandIn(env[variable]));
    const cassette = this.read();
    // With nothing to replay, to write or to refuse, the test needs no proxy.
    if (!cassette && update === "none" && !standIns.length) return {};
    const config = findConfig(cwd);
    this.settings = config ? readConfig(config, () => {}) : {};
    this.cassette = cassette;
    this.lacking = cassette ? keysLacking(cassette, cwd, env) : standIns;
    if (update === "all" && this.lacking.length)
      return {
        failure: `An update runs the test live, which needs ${listed(this.lacking)}. Set that, or leave out ${flag}.`,
      };
    const unseen = { wrappedFunctions: new Map(), localServers: [] };
    const changes = update === "all" ? [] : await changedCode(cassette?.watched_code ?? [], unseen, cwd);
    this.change = changes.length ? codeChangeText(changes) : undefined;
    if (this.change && this.lacking.length) return this.refusal(this.change);

    const replaying =
      cassette && update !== "all" && !this.change ? { cassette, liveOnMiss: !this.lacking.length } : undefined;
    const launch = {
      name,
      agent: { command },
      cwd,
      root: config && dirname(config),
      timeout: Number.POSITIVE_INFINITY,
    };
    const warn = (message: string): void => void this.warnings.push(message);
    const environment = {
      settings: this.settings,
      env,
      interrupted: new AbortController().signal,
      readOptions: {},
      warn,
    };
    this.run = await startTestRun(launch, environment, replaying);
    if (standIns.length)
      this.run.recording.standInRefusal = new UserError(
        `The test has no recorded answer for its request. ${keyAdvice(standIns, flag)}`,
      );
    return { settings: this.run.settings };
  }

  /** Says what is known while the test is under way. A miss that was refused fails it, even if the agent copes. */
  status(): Answer {
    const { player, problem } = this.run?.recording ?? {};
    if (problem) throw problem;
    const miss = player?.miss && missText(describeMiss(player.miss, player.cassette.hashed_prompts));
    if (miss && !player.isLive) return this.refusal(miss);
    const change = miss ?? this.change;
    if (change) return { note: `The test went live, since it differs from ${this.shownPath}.\n${change}` };
    if (!player?.used.length) return {};
    const note = `The test was answered from ${this.shownPath}, so no request went out and no wrapped tool ran.`;
    return { note: `${note} To run it live, use ${this.test.flag}.` };
  }

  async end({ outcome, env }: Omit<End, "ask">): Promise<Answer> {
    if (!this.run) return {};
    // A test that fails early never gets to use agentdiff, and its cassette shows that it would have.
    if (outcome === "unrelated" && !this.cassette) {
      await this.run.finish(false).catch(() => {});
      return {};
    }
    this.learnSecrets(env);
    const capture = await this.run.finish(outcome !== "failed");
    const status = this.status();
    if (status.failure || outcome === "failed") return status;
    if (capture.player) {
      const stale = await this.whyStale(capture);
      if (stale) return this.refusal(stale, `If that is intended, run it with ${this.test.flag}.`);
      if (!capture.player.isLive) return {};
    }
    return { warnings: this.keep(capture, status.note) };
  }

  /** Finds the differences that show only once the test is over, when it is too late to go live. */
  private async whyStale(capture: Capture): Promise<string | undefined> {
    const { report, codeChanges } = await rerunOf(capture, this.cassette!, this.test.cwd);
    if (codeChanges.length) return codeChangeText(codeChanges);
    if (report.miss) return undefined;
    // What a process fetches once and keeps is asked for only by the test that happens to come first.
    const dropped = capture.player!.neverMade().filter(({ request }) => !isRead(request));
    return dropped.length ? neverMadeText(dropped.map(requestNameOf)) : (report.changed_order ?? undefined);
  }

  /** Stores the live run of a test that passed, if it may, and gives the warnings. */
  private keep(capture: Capture, wentLive: string | undefined): string[] {
    const { update, flag, cwd, env } = this.test;
    const { cassette, outage } = capture;
    if (update === "none")
      return wentLive
        ? [`${wentLive}\nIt will on every run, until you run it with ${flag} and commit the cassette.`]
        : [];
    if (!cassette.exchanges.some(({ request }) => isModelCall(request))) {
      if (update === "all") rmSync(this.path, { force: true });
      return [];
    }
    const [unrecorded] = cassette.all_traffic?.unrecorded ?? [];
    const obstacle = unrecorded ? `${unrecorded} cannot be recorded. Add its host to [capture] pass_through.` : outage;
    if (obstacle) return [`${this.shownPath} is not written. ${obstacle}`];
    // A key that came from the code or a vault will come from there again, so its variable is not needed.
    const given = realVariables(cwd, env);
    const standIns = Object.entries(cassette.all_traffic?.stand_ins ?? {}).filter(
      ([name]) => given[name] || name.startsWith("AWS_"),
    );
    const own = {
      ...cassette,
      key_variables: cassette.key_variables.filter((name) => given[name]),
      all_traffic: { stand_ins: Object.fromEntries(standIns) },
    };
    const kept = cassetteToKeep({ ...capture, cassette: own }, this.cassette, this.settings, env);
    writeWholeSync(this.path, withinSizeLimit(this.path, [cassetteText(kept, this.path), "\n"]));
    return [...this.warnings, ...(wentLive ? [`${wentLive}\nIt passed, so the cassette is renewed. Commit it.`] : [])];
  }

  /** A test may load its secrets after it has begun. */
  private learnSecrets(env: Environment): void {
    const added = Object.entries(env).filter(([name, value]) => value && value !== this.test.env[name]);
    const finder = new Redactor(undefined, Object.fromEntries(added));
    for (const [, value] of added) if (finder.text(value!) !== value) this.run!.recording.redactor.learn(value!);
  }

  private refusal(difference: string, fix = keyAdvice(this.lacking, this.test.flag)): Answer {
    return { failure: `The test differs from its cassette, ${this.shownPath}.\n${difference}\n${fix}` };
  }

  private read(): Cassette | undefined {
    if (!existsSync(this.path)) return undefined;
    const text = readText(this.path);
    try {
      if (conflictLine(text)) throw new UserError("it has an unresolved git merge conflict.");
      const cassette = parseCassette(parseDocument(text).data, this.path);
      if (!cassette.all_traffic) throw new UserError("it is not the cassette of a test.");
      return cassette;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      if (this.test.update === "all") return undefined;
      throw new UserError(
        `${this.shownPath}: ${error.message} To record it again, run the test with ${this.test.flag}.`,
      );
    }
  }
}
