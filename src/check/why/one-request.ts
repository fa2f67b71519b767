// Where the fault shows in one reply of the model, a trial sends only the request that led to it. No tool runs.

import { setTimeout } from "node:timers/promises";
import { modelCallOf } from "../../capture/edits/model-call.js";
import { applyRevert } from "../../capture/edits/reverts/revert.js";
import type { TimedHttpExchange } from "../../capture/exchanges/journal.js";
import { redactExchanges } from "../../capture/exchanges/redact.js";
import { mapRequest } from "../../capture/folders/stored-forms.js";
import { withTimeLimit } from "../../capture/process/timers.js";
import { isModelRequest, MODEL_IN_PATH } from "../../capture/protocols/model-calls.js";
import type { RunEnvironment } from "../../capture/run-environment.js";
import { ExchangeSteps } from "../../capture/steps/from-exchanges.js";
import { renumbered, withIdPrefix } from "../../capture/steps/merge.js";
import type { ModelLine } from "../../capture/transports/http/model-line.js";
import { dialogueOf } from "../../core/dialogue.js";
import { Interruption, UserError } from "../../core/errors.js";
import type { Placeholders } from "../../core/folders/placeholders.js";
import { mapTraceTexts } from "../../core/folders/texts.js";
import type { Revert } from "../../core/request-edits.js";
import type { Cassette, HttpExchange, HttpRequest } from "../../core/schemas/cassette.js";
import type { Finding } from "../../core/schemas/report.js";
import { type AgentTrace, isAnsweredModelCall } from "../../core/schemas/trace.js";
import type { FaultTest } from "../../gate/fault.js";

/** A model decides these by itself. Whether a task is done, or what a run costs, shows only in a whole run. */
const CODES_OF_ONE_REPLY =
  /^(?:forbidden_tool|destructive_command|changed_(?:argument|command|folder|fact)|(?:missing|new)_tool|skipped_check|call_count|tool_loop|lost_answer)$/;
/** These are faults in how a tool is called, so a reply that calls another tool has not cleared them. */
const CODES_OF_ONE_CALL = /^changed_(?:argument|command|folder)$/;
const RETRY_WAITS_MS = [1000, 4000];
const CALL_LIMIT_MS = 600_000;

/** One model call of a run that showed the fault, with the run up to that call. */
export class FaultyCall {
  private constructor(
    readonly exchange: HttpExchange,
    private readonly run: AgentTrace,
    readonly position: number,
    private readonly finding: Finding,
    private readonly showsFault: FaultTest,
    /** A fault such as a missing tool is in every run that is cut short, so only a reply that ends the run can show it. */
    private readonly needsAnswer: boolean,
  ) {}

  /** Finds the first reply with which the run shows the fault. There is none if the agent's own code brings it about. */
  static in(run: AgentTrace, cassette: Cassette, finding: Finding, showsFault: FaultTest): FaultyCall | undefined {
    const { code } = finding;
    const isAnswered = (exchange: Cassette["exchanges"][number]): exchange is HttpExchange =>
      exchange.kind === "http" &&
      isModelRequest(exchange.request) &&
      exchange.response.status >= 200 &&
      exchange.response.status < 300;
    const calls = cassette.exchanges.filter(isAnswered);
    const positions = [...run.steps.keys()].filter((i) => isAnsweredModelCall(run.steps[i]!));
    if (!CODES_OF_ONE_REPLY.test(code) || cassette.hashed_prompts || calls.length !== positions.length || !calls.length)
      return undefined;
    const needsAnswer = showsFault({
      ...run,
      steps: run.steps.slice(0, positions[0]! + 1),
      final_output: null,
      metadata: {},
    });
    return calls
      .map((exchange, i) => new FaultyCall(exchange, run, positions[i]!, finding, showsFault, needsAnswer))
      .slice(needsAnswer ? -1 : 0)
      .find(
        (call) => call.outcomeOf(new ExchangeSteps([{ ...call.exchange, start: 0, end: 0 }], () => {})) === "fault",
      );
  }

  get tokens(): AgentTrace["total_tokens"] {
    return this.run.steps[this.position]!.tokens;
  }

  /**
   * Asks the gate about the run as it would be with this reply in the recorded one's place, if it ended there. A reply
   * that does something else first has only put the question off.
   */
  outcomeOf({ list, answer }: ExchangeSteps, folders?: Placeholders): "fault" | "no fault" | "put off" {
    const { run, position, finding } = this;
    const turn = run.steps[position]!.metadata?.turn;
    const replied = withIdPrefix(list.steps, "trial").map((step) => ({
      ...step,
      metadata: { ...step.metadata, ...(turn && { turn }) },
    }));
    const turns = dialogueOf(run).slice(0, Number(turn ?? 0));
    const dialogue = turns.map(({ reply, ...said }, i) => ({
      ...said,
      reply: i < turns.length - 1 ? reply! : (answer ?? ""),
    }));
    const { recorded_apis, recorded_requests, failure, cut_off, ...metadata } = run.metadata ?? {};
    const trace: AgentTrace = {
      ...run,
      steps: renumbered([...run.steps.slice(0, position), ...replied]),
      final_output: answer === undefined ? run.final_output : { result: answer },
      metadata: { ...metadata, dialogue, ...(list.steps[0]?.metadata?.cut_off === true && { cut_off: true }) },
    };
    const isShown = this.showsFault(folders ? mapTraceTexts(trace, folders.put) : trace);
    if (answer !== undefined) return isShown ? "fault" : "no fault";
    // A reply that calls a tool has not given its answer yet, so it cannot have a fault of the recorded answer's.
    if (isShown) return this.needsAnswer || !this.showsFault({ ...trace, final_output: null }) ? "put off" : "fault";
    const isOtherCall = CODES_OF_ONE_CALL.test(finding.code) && !replied.some(({ name }) => name === finding.tool);
    return isOtherCall ? "put off" : "no fault";
  }
}

/** Sends a faulty call again, with parts of the change put back. */
export class Resender {
  private readonly request: HttpRequest;

  constructor(
    { exchange }: FaultyCall,
    private readonly line: ModelLine,
    folders: Placeholders,
    private readonly environment: RunEnvironment,
  ) {
    this.request = mapRequest(exchange.request, folders.fill) as HttpRequest;
  }

  requestWith(edits: readonly Revert[]): HttpRequest {
    const { body, modelInPath } = edits.reduce(applyRevert, modelCallOf(this.request));
    const path = modelInPath ? this.request.path.replace(MODEL_IN_PATH, () => modelInPath) : this.request.path;
    return { ...this.request, path, body };
  }

  /** Resolves to the reply's steps, or to nothing if the provider refuses the request as it is written. */
  async send(edits: readonly Revert[]): Promise<ExchangeSteps | undefined> {
    const { interrupted } = this.environment;
    const request = this.requestWith(edits);
    for (let attempt = 0; ; attempt++) {
      const sent = await withTimeLimit(CALL_LIMIT_MS, (timeout) =>
        this.line.send(request, AbortSignal.any([timeout, interrupted])).catch((error: Error) => error),
      );
      if (interrupted.aborted) throw new Interruption(interrupted.reason);
      const steps = sent instanceof Error ? undefined : this.stepsOf(sent);
      if (steps && !steps.outage) return steps.list.steps.some(isAnsweredModelCall) ? steps : undefined;
      const status = sent instanceof Error ? 0 : sent.response.status;
      const problem = steps?.outage ?? this.line.redactor.text((sent as Error).message);
      if (status === 401 || status === 403) throw new SignInError(problem);
      if (attempt === RETRY_WAITS_MS.length)
        throw new UserError(`A model call failed, so the search cannot go on. ${problem}`);
      await setTimeout(RETRY_WAITS_MS[attempt], undefined, { signal: interrupted }).catch(() => {});
    }
  }

  private stepsOf(exchange: TimedHttpExchange): ExchangeSteps {
    return new ExchangeSteps(redactExchanges([exchange], this.line.redactor), () => {});
  }
}

/** A replay gives the agent a stand-in for a token that it fetches, and only a whole run gets a real one. */
export class SignInError extends UserError {}
