// Words a difference, by choosing the describer for its kind of feature.

import { formatPath } from "../../core/json.js";
import type { FeatureKind } from "../../core/rules.js";
import { type Difference, exampleOf } from "../differences.js";
import { isWriting } from "../features/tools.js";
import type { FindingDetails } from "../rulings.js";
import { amountOfOneRun, amountOfSeveral } from "./amounts.js";
import { answer, noAnswerOfOneRun, noAnswerOfSeveral, reply } from "./answers.js";
import { argumentOfOneRun, argumentOfSeveral, combination, passedOfSeveral, sizes } from "./arguments.js";
import { countOfOneRun, countOfRepeats, countOfSeveral } from "./calls.js";
import { checkOfOneRun, checkOfSeveral } from "./checks.js";
import { effectOfOneRun, effectOfSeveral, otherTarget } from "./commands.js";
import { factOfOneRun, factOfSeveral, newFact } from "./facts.js";
import { failureDescribers, lostResult, lostSuccess, passRate, recovery } from "./failures.js";
import { loopDescribers } from "./loops.js";
import { type Describer, toolLabelOf, withCounts } from "./phrases.js";
import { distance, order } from "./routes.js";

/** Against one baseline run the message names the change itself. Against several, it counts the runs on each side. */
export function describeDifference(difference: Difference): FindingDetails {
  const { code, feature, sides, candidates } = difference;
  const [run, isOneRun] = [exampleOf(difference), sides.baseline.length === 1];
  const describers = DESCRIBERS[feature.kind];
  const describer = isOneRun ? describers[0] : (describers[1] ?? describers[0]);
  const { message, ...data } = describer(difference, run, toolLabelOf(feature));
  const use = run.uses.get(feature.tool ?? "");
  const isCounted = sides.candidates.length === 1 ? true : !isOneRun && describers[1];
  const count = isCounted ? "" : ` (in ${candidates.shown} of ${sides.candidates.length} new runs)`;
  return {
    code,
    message: message + count,
    tool: feature.tool,
    argument: feature.argumentIn && formatPath(feature.path!),
    write: (feature.isWrite ?? (use && isWriting(use))) || undefined,
    run,
    ...data,
  };
}

/** Each kind of feature has a describer for one baseline run and, if the message differs, a second one for several. */
const DESCRIBERS: Record<FeatureKind, [Describer, Describer?]> = {
  value: [argumentOfOneRun, argumentOfSeveral],
  new_value: [argumentOfOneRun, argumentOfSeveral],
  passed: [argumentOfOneRun, passedOfSeveral],
  size: [argumentOfOneRun, sizes],
  combination: [combination],
  called: [countOfOneRun, (difference, _, name) => withCounts(`${name}: called`, difference, difference.sign < 0)],
  calls: [countOfOneRun, countOfSeveral],
  fewer_repeats: [countOfRepeats, countOfSeveral],
  repeats: [countOfRepeats, countOfSeveral],
  check_first: [checkOfOneRun, checkOfSeveral],
  check_each: [checkOfOneRun, checkOfSeveral],
  tests_last: [checkOfOneRun, checkOfSeveral],
  tests: [effectOfOneRun, effectOfSeveral],
  command: [effectOfOneRun, effectOfSeveral],
  target: [otherTarget],
  destroys: [effectOfOneRun, effectOfSeveral],
  folder: [effectOfOneRun, effectOfSeveral],
  fact: [factOfOneRun, factOfSeveral],
  result: [factOfOneRun, factOfSeveral],
  new_fact: [newFact],
  no_answer: [noAnswerOfOneRun, noAnswerOfSeveral],
  ends_failed: failureDescribers("ends failed", "ends failed"),
  fails: failureDescribers("fails, though its last call succeeds", "fails"),
  lost_result: [lostResult],
  loop: loopDescribers("repeats an identical call", ({ loops }) => loops),
  sequence: loopDescribers("is in a stagnant sequence", ({ sequences }) => sequences),
  failed: [lostSuccess, passRate("The task is done")],
  threw: [lostSuccess, passRate("The agent ends without an error")],
  recovery_ratio: [recovery],
  steps_while_failing: [
    (difference) =>
      withCounts(`Recovering from failures takes ${Math.ceil(difference.bound)} or more steps`, difference),
  ],
  distance: [distance],
  length: [amountOfOneRun, amountOfSeveral],
  cost: [amountOfOneRun, amountOfSeveral],
  latency: [amountOfOneRun, amountOfSeveral],
  route: [
    (_, { distanceFromFirst: actual }) => ({
      message: `The route differs (TDI ${Number(actual.toPrecision(2))}).`,
      actual,
    }),
  ],
  order: [order],
  answer: [answer],
  reply: [reply],
};
