// Asks a model to score each run several times. Its answers are cached, and count against the budget.

import { ChatEndpoint } from "../../../capture/chat-endpoint.js";
import type { RunEnvironment } from "../../../capture/run-environment.js";
import { ensure, minBy } from "../../../core/collections.js";
import { digestOf } from "../../../core/digest.js";
import { counted, showName, showNumber } from "../../../core/display.js";
import { UserError } from "../../../core/errors.js";
import type { Json } from "../../../core/json.js";
import type { Ledger } from "../../../core/pricing/ledger.js";
import { awaitAll } from "../../../core/promises.js";
import { dotenvIn } from "../../../core/redaction/env-files.js";
import { Redactor } from "../../../core/redaction/redactor.js";
import type { Calibration, JudgeScores } from "../../../core/schemas/judge.js";
import type { AgentTrace } from "../../../core/schemas/trace.js";
import { cachedRating, type Rating } from "../../../project/store/ratings.js";
import { calibrationOf, readLabelled } from "./labelled.js";
import { type Question, questionOf, ratingIn, type Transcript, transcriptOf } from "./question.js";
import { minAlphaOf, type Rubric } from "./rubric.js";

const DEFAULT_REPEATS = 3;

export interface JudgeOptions {
  /** The folder that holds the .env file, and where the paths of labelled sets start. */
  root: string;
  store: string;
  ledger: Ledger;
  tell(line: string): void;
}

export class Judge {
  private readonly endpoint: ChatEndpoint;
  private readonly redactor: Redactor;
  private readonly repeats: number;
  private readonly ratings = new Map<string, Promise<Rating>>();
  private readonly calibrations = new Map<string, Promise<Calibration>>();
  private highestCallCost = 0;

  constructor(
    private readonly environment: RunEnvironment,
    private readonly options: JudgeOptions,
  ) {
    const { settings, interrupted } = environment;
    const env = { ...dotenvIn(options.root), ...environment.env };
    this.redactor = new Redactor(settings.redaction, env);
    this.endpoint = new ChatEndpoint(
      settings.judge ?? {},
      { name: "judge", keyPrefix: "[judge] " },
      { env, redactor: this.redactor, interrupted, pricing: settings.pricing },
    );
    this.repeats = settings.judge?.repeats ?? DEFAULT_REPEATS;
  }

  /** Estimates what scoring one more run will cost, from the calls so far. */
  get estimate(): number {
    return this.highestCallCost * this.repeats;
  }

  async calibration(rubric: Rubric): Promise<Calibration | undefined> {
    return rubric.labelled === undefined
      ? undefined
      : ensure(this.calibrations, rubric.id, () => this.calibrate(rubric));
  }

  async score(run: AgentTrace, task: string | undefined, rubric: Rubric): Promise<JudgeScores> {
    const calibration = await this.calibration(rubric);
    const transcript = transcriptOf(run, task && this.redactor.text(task));
    const ratings = await this.rate(rubric, transcript);
    return {
      model: rubric.model,
      rubric_id: rubric.id,
      transcript_id: digestOf(transcript),
      scores: ratings.map(({ score }) => score),
      reason: minBy(ratings, ({ score }) => score)!.reason,
      min_score: rubric.minScore,
      min_alpha: minAlphaOf(this.environment.settings),
      ...(calibration && { calibration }),
    };
  }

  private async calibrate(rubric: Rubric): Promise<Calibration> {
    const { root, ledger, tell } = this.options;
    const examples = await readLabelled(rubric, root);
    const scores: number[][] = [];
    for (const { transcript } of examples) {
      const redacted = this.redactor.payload(transcript as unknown as Json) as unknown as Transcript;
      const ratings = await ledger.withReserved(this.estimate, () => this.rate(rubric, redacted));
      if (!ratings) throw new UserError("The budget ran out while the judge was calibrated. Raise --budget.");
      scores.push(ratings.map(({ score }) => score));
    }
    const calibration = calibrationOf(examples, scores);
    tell(
      `The judge agrees with the ${counted(examples.length, "label")} in ${rubric.labelled} at alpha ${showNumber(calibration.agreement)}, once its bias of ${showNumber(calibration.bias)} is taken off.`,
    );
    return calibration;
  }

  private rate({ text, model }: Rubric, transcript: Transcript): Promise<Rating[]> {
    const question = questionOf(text, transcript);
    const asked = digestOf([this.endpoint.url, model, this.environment.settings.judge?.temperature, question], 32);
    const digests = Array.from({ length: this.repeats }, (_, repeat) => `${asked}-${repeat}`);
    return awaitAll(
      digests.map((digest) =>
        ensure(this.ratings, digest, () => cachedRating(this.options.store, digest, () => this.ask(model, question))),
      ),
    );
  }

  private async ask(model: string, { system, user }: Question): Promise<Rating> {
    const { text, isCut, cost } = await this.endpoint.ask(model, [
      { role: "system", content: system },
      { role: "user", content: user },
    ]);
    this.options.ledger.addCall("judge", cost);
    this.highestCallCost = Math.max(this.highestCallCost, cost ?? 0);
    if (cost === undefined)
      this.environment.warn(
        `The cost of the judge, ${showName(model)}, is unknown and not counted. Add it to [pricing].`,
      );
    if (isCut)
      throw new UserError(
        "The judge's reply was cut off at its server's token limit. Raise that, or its context size.",
      );
    return ratingIn(text);
  }
}
