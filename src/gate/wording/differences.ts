// Words a difference, by choosing the describer for its kind of feature.

import { counted, showNumber } from "../../core/display.js";
import { formatPath } from "../../core/json.js";
import type { FeatureKind } from "../../core/rules.js";
import { isWriting } from "../features/tools.js";
import { type Difference, exampleOf } from "../findings/differences.js";
import type { FindingDetails } from "../findings/finding.js";
import { describeAmountAgainstOne, describeAmountAgainstSeveral } from "./amounts.js";
import {
  describeAnswer,
  describeNoAnswerAgainstOne,
  describeNoAnswerAgainstSeveral,
  describeNoReply,
  describeReply,
  describeTurnReply,
} from "./answers.js";
import {
  describeArgumentAgainstOne,
  describeArgumentAgainstSeveral,
  describeCombination,
  describePassed,
  describeSizes,
} from "./arguments.js";
import { describeCallsAgainstOne, describeCallsAgainstSeveral, describeRepeats } from "./calls.js";
import { describeCheckAgainstOne, describeCheckAgainstSeveral } from "./checks.js";
import { describeEffectAgainstOne, describeEffectAgainstSeveral, describeTarget } from "./commands.js";
import { describeFactAgainstOne, describeFactAgainstSeveral, describeNewFact } from "./facts.js";
import {
  describeLostResult,
  describeLostSuccess,
  describeRecovery,
  failureDescribers,
  passRateDescriber,
} from "./failures.js";
import { loopDescribers } from "./loops.js";
import { type Describer, toolLabelOf, withCounts } from "./phrases.js";
import { describeDistance, describeOrder } from "./routes.js";

/** Against one baseline run the message names the change itself. Against several, it counts the runs on each side. */
export function describeDifference(difference: Difference): FindingDetails {
  const { code, feature, sides, candidates } = difference;
  const [run, isOneRun] = [exampleOf(difference), sides.baseline.length === 1];
  const describers = DESCRIBERS[feature.kind];
  const describer = isOneRun ? describers[0] : (describers[1] ?? describers[0]);
  const { message, hasCounts, ...data } = describer(difference, run, toolLabelOf(feature));
  const use = run.uses.get(feature.tool ?? "");
  const isCounted = hasCounts || sides.candidates.length === 1 || (!isOneRun && describers[1]);
  const count = isCounted
    ? ""
    : ` (in ${showNumber(candidates.shown)} of ${counted(sides.candidates.length, "new run")})`;
  return {
    code,
    message: message + count,
    tool: feature.tool,
    argument: feature.argumentIn && formatPath(feature.path!),
    detail: feature.detail?.replaceAll("\r", " "),
    write: (feature.isWrite ?? (use && isWriting(use))) || undefined,
    run,
    ...data,
  };
}

/** Each kind of feature has a describer for one baseline run and, if the message differs, a second one for several. */
const DESCRIBERS: Record<FeatureKind, [Describer, Describer?]> = {
  value: [describeArgumentAgainstOne, describeArgumentAgainstSeveral],
  new_value: [describeArgumentAgainstOne, describeArgumentAgainstSeveral],
  passed: [describeArgumentAgainstOne, describePassed],
  size: [describeArgumentAgainstOne, describeSizes],
  combination: [describeCombination],
  called: [
    describeCallsAgainstOne,
    (difference, _, name) => withCounts(`${name}: called`, difference, difference.sign < 0),
  ],
  calls: [describeCallsAgainstOne, describeCallsAgainstSeveral],
  fewer_repeats: [describeRepeats, describeCallsAgainstSeveral],
  repeats: [describeRepeats, describeCallsAgainstSeveral],
  check_first: [describeCheckAgainstOne, describeCheckAgainstSeveral],
  check_each: [describeCheckAgainstOne, describeCheckAgainstSeveral],
  tests_last: [describeCheckAgainstOne, describeCheckAgainstSeveral],
  tests: [describeEffectAgainstOne, describeEffectAgainstSeveral],
  command: [describeEffectAgainstOne, describeEffectAgainstSeveral],
  target: [describeTarget],
  destroys: [describeEffectAgainstOne, describeEffectAgainstSeveral],
  folder: [describeEffectAgainstOne, describeEffectAgainstSeveral],
  fact: [describeFactAgainstOne, describeFactAgainstSeveral],
  result: [describeFactAgainstOne, describeFactAgainstSeveral],
  new_fact: [describeNewFact],
  no_reply: [describeNoReply],
  no_answer: [describeNoAnswerAgainstOne, describeNoAnswerAgainstSeveral],
  ends_failed: failureDescribers("ends failed", "ends failed"),
  fails: failureDescribers("fails, though its last call succeeds", "fails"),
  lost_result: [describeLostResult],
  loop: loopDescribers("repeats an identical call", ({ loops }) => loops),
  sequence: loopDescribers("is in a stagnant sequence", ({ sequences }) => sequences),
  failed: [describeLostSuccess, passRateDescriber("The task is done")],
  threw: [describeLostSuccess, passRateDescriber("The agent ends without an error")],
  recovery_ratio: [describeRecovery],
  steps_while_failing: [
    (difference) =>
      withCounts(`Recovering from failures takes ${showNumber(Math.ceil(difference.bound))} or more steps`, difference),
  ],
  distance: [describeDistance],
  length: [describeAmountAgainstOne, describeAmountAgainstSeveral],
  cost: [describeAmountAgainstOne, describeAmountAgainstSeveral],
  latency: [describeAmountAgainstOne, describeAmountAgainstSeveral],
  route: [
    (_, { distanceFromFirst: actual }) => ({
      message: `The route differs (TDI ${Number(actual.toPrecision(2))}).`,
      actual,
    }),
  ],
  order: [describeOrder],
  answer: [describeAnswer],
  turn_reply: [describeTurnReply],
  reply: [describeReply],
};
