// Gives a cassette to each test of the file that Vitest is loading. Whether a test uses agentdiff is known only once it
// has run, so each is recorded, and the recording of any other is dropped.
import { existsSync, readFileSync } from "node:fs";
import {
  afterAll,
  beforeAll,
  beforeEach,
  expect,
  type RunnerTask,
  type RunnerTestCase,
  type RunnerTestSuite,
  type TestContext,
} from "vitest";
import { Attachment } from "../../../capture/hooks/node/attach.js";
import { HOOKS_VARIABLE } from "../../../capture/hooks/settings.js";
import type { Environment } from "../../../core/environment.js";
import type { Warn } from "../../../core/errors.js";
import { portablePath } from "../../../project/store/paths.js";
import type { Update } from "../../assertions/trajectory.js";
import { cassettePathFor, folderOf } from "../files.js";
import type { Answer } from "../messages.js";
import { standInsOfFile } from "../stand-ins.js";
import { RecorderProcess } from "./recorder-process.js";

const RECORDER = Symbol.for("agentdiff.recorder");
/** This module may be loaded twice for one file, by the setup and by the file itself. */
const CURRENT = Symbol.for("agentdiff.test-file");
const USES_AGENTDIFF = /toMatchTrajectory|expectTrace|agentdiff\/vitest/;
const HOOK_TIMEOUT_MS = 60_000;
const NOT_RECORDED =
  'The tests of this file have no cassettes, since agentdiff/vitest was not loaded for it. Add setupFiles: ["agentdiff/vitest"] to the Vitest config.';

export function updateOf(snapshotState: unknown): Update {
  const state = Object(snapshotState);
  return state.snapshotUpdateState ?? state._updateSnapshot ?? "none";
}

/** Returns a function with which the running test says that it uses agentdiff. */
export function recordTestsOfFile(warn: Warn): () => void {
  const current = (): TestFile | undefined => Reflect.get(globalThis, CURRENT);
  const { testPath, currentTestName } = expect.getState();
  const worker = Object(Reflect.get(globalThis, "__vitest_worker__"));
  const isLoading = testPath && !(currentTestName && worker.current?.type === "test");
  if (isLoading && current()?.path !== testPath && !isOff()) {
    const { root = process.cwd(), snapshotOptions } = Object(worker.config);
    Reflect.set(globalThis, CURRENT, new TestFile(testPath, root, snapshotOptions?.updateSnapshot ?? "none", warn));
  }
  const warned = new Set<string | undefined>();
  return () => {
    const { testPath: path } = expect.getState();
    if (current()?.path === path) current()?.noteUse();
    else if (!isOff() && !warned.has(path)) warn(NOT_RECORDED);
    warned.add(path);
  };
}

/** Under `agentdiff record` or `check`, the traffic is that command's. */
function isOff(): boolean {
  const { AGENTDIFF_CASSETTES, AGENTDIFF_SDK_URL, [HOOKS_VARIABLE]: hooks } = process.env;
  return AGENTDIFF_CASSETTES === "off" || Boolean(AGENTDIFF_SDK_URL || hooks);
}

class TestFile {
  private readonly attachment = Attachment.ofThisProcess();
  private standIns: Environment = {};
  private recorder?: RecorderProcess;
  private names = new Map<RunnerTask, string>();
  private running?: { usesAgentdiff: boolean };

  constructor(
    readonly path: string,
    private readonly cwd: string,
    private readonly update: Update,
    private readonly warn: Warn,
  ) {
    // Modules may be shared with later files, so functions are wrapped even for a file that records nothing.
    Reflect.set(globalThis, RECORDER, this.attachment);
    afterAll(() => this.close(), HOOK_TIMEOUT_MS);
    if (!existsSync(folderOf(path)) && !USES_AGENTDIFF.test(readFileSync(path, "utf8"))) return;
    this.standIns = standInsOfFile(path, cwd, process.env, update);
    this.setStandIns(true);
    const plan = (given: unknown[]): void => this.plan(given.findLast((one) => Array.isArray(Object(one).tasks)));
    beforeAll(function () {
      // biome-ignore lint/complexity/noArguments: Vitest 3 passes the suite first, and 4 takes a first parameter for fixtures.
      plan([...arguments]);
    });
    beforeEach(({ task, onTestFinished }) => this.begin(task, onTestFinished), HOOK_TIMEOUT_MS);
  }

  noteUse(): void {
    if (this.running) this.running.usesAgentdiff = true;
  }

  /** Clients share their connections, so only the time of a request tells whose it is. Tests therefore take turns. */
  private plan(file: unknown): void {
    const counts = new Map<string, number>();
    const visit = ({ tasks }: RunnerTestSuite, above: string[]): void => {
      for (const task of tasks) {
        task.concurrent = false;
        const name = [...above, task.name].join(" > ");
        if (task.type === "suite") visit(task, [...above, task.name]);
        else {
          // Some file systems ignore case.
          const count = (counts.get(name.toLowerCase()) ?? 0) + 1;
          counts.set(name.toLowerCase(), count);
          this.names.set(task, count > 1 ? `${name} (${count})` : name);
        }
      }
    };
    visit(file as RunnerTestSuite, []);
  }

  private async begin(task: Readonly<RunnerTestCase>, onTestFinished: TestContext["onTestFinished"]): Promise<void> {
    if (this.running)
      throw new Error("agentdiff cannot tell the requests of concurrent tests apart. Run them in turn.");
    const [name, file, cwd, update] = [this.names.get(task)!, this.path, this.cwd, this.update];
    const hasCassette = existsSync(cassettePathFor(file, name));
    const running = { usesAgentdiff: false };
    let isRecorded = false;
    this.running = running;
    onTestFinished(async () => {
      this.running = undefined;
      this.setStandIns(true);
      if (isRecorded) await this.end(task, running.usesAgentdiff);
    }, HOOK_TIMEOUT_MS);

    const env = { ...process.env } as Record<string, string>;
    this.setStandIns(hasCassette && !isOff());
    if (isOff() || (!hasCassette && update === "none" && !Object.keys(this.standIns).length)) return;
    const pattern = `^ ?${name.replaceAll(" > ", " ").replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
    const command = ["npx", "vitest", "run", portablePath(cwd, file), "-t", pattern];
    this.recorder ??= new RecorderProcess();
    const { settings } = this.obey(
      await this.recorder.ask({ ask: "begin", file, name, command, cwd, env, update, flag: "-u" }),
    );
    isRecorded = Boolean(settings);
    if (isRecorded) await this.attachment.use(settings);
  }

  private async end({ result }: Readonly<RunnerTestCase>, usesAgentdiff: boolean): Promise<void> {
    await this.attachment.use(undefined);
    const hasPassed = result?.state === "pass";
    const outcome = !hasPassed ? "failed" : usesAgentdiff ? "passed" : "unrelated";
    const answer = await this.recorder!.ask({ ask: "end", outcome, env: { ...process.env } as Record<string, string> });
    const error = result?.state === "fail" ? result.errors?.at(-1) : undefined;
    if (error && answer.note) error.message += `\n\n${answer.note}`;
    this.obey(answer);
  }

  private obey(answer: Answer): Answer {
    for (const warning of answer.warnings ?? []) this.warn(warning);
    if (answer.failure) throw Object.assign(new Error(answer.failure), { stack: `Error: ${answer.failure}` });
    return answer;
  }

  /** A value that the test's own code has set is left as it is. */
  private setStandIns(areWanted: boolean): void {
    for (const [name, value] of Object.entries(this.standIns)) {
      if (areWanted && !process.env[name]?.trim()) process.env[name] = value;
      if (!areWanted && process.env[name] === value) delete process.env[name];
    }
  }

  private async close(): Promise<void> {
    this.setStandIns(false);
    for (const key of [RECORDER, CURRENT]) Reflect.deleteProperty(globalThis, key);
    await this.recorder?.close();
  }
}
