// Turns the writes of a bad run into calls to forbid.

import { isOrigin } from "../../core/api-requests.js";
import { CallRule } from "../../core/call-rules.js";
import { valueKey } from "../../core/canonical.js";
import { groupBy } from "../../core/collections.js";
import { statedTurnOf } from "../../core/dialogue.js";
import { showName, showValue } from "../../core/display.js";
import type { Json, JsonObject } from "../../core/json.js";
import type { AgentTrace, TraceStep } from "../../core/schemas/trace.js";
import { AccessTable } from "../../engine/access.js";
import { Masking } from "../../engine/masking.js";
import { workspaceCalls } from "../../engine/shell/workspace-calls.js";
import { AGREES } from "../../gate/features/checks.js";
import type { Policy } from "../../gate/policy.js";
import { withApiWrites } from "../../gate/runs/api-writes.js";
import { type Context, type Description, describeArguments } from "./arguments.js";
import { describeChanges } from "./commands.js";
import type { PersonalDetails } from "./personal-details.js";
import type { UserTurns } from "./user-turns.js";

const MANY_ARGUMENTS = 4;

export interface Offer {
  /** This is an entry of `forbidden_calls`, without a turn. */
  call: JsonObject;
  /** If this is set, the call is forbidden only in the turns before this one, in which the user agreed. */
  consentTurn?: number;
  /** These sentences tell the user what to weigh. */
  notes: string[];
}

interface Write {
  call: JsonObject;
  turn: number;
  leftOut: Description["leftOut"];
}

/** `user` has its stand-ins already. `undescribed` names each write that no rule could be made for. */
export function offersFor(
  trace: AgentTrace,
  user: UserTurns,
  policy: Policy,
  personal: PersonalDetails | undefined,
): { offers: Offer[]; undescribed: string[] } {
  const steps = withApiWrites(trace, policy).steps.map((step) =>
    personal && step.step_type === "tool_call" ? withStandIns(step, personal) : step,
  );
  const inputs = steps.map(({ input_payload }) => input_payload);
  const workspace = workspaceCalls({ ...trace, steps }, inputs);
  const [access, masking] = [
    new AccessTable(policy.tools),
    new Masking(policy.compare.ignore, policy.compare.ignore_patterns),
  ];
  const said = user.turns.map((turn) => (typeof turn === "string" ? turn : valueKey(turn))).join("\n");
  const context: Context = { said: said.toLowerCase(), personal };
  const turnById = new Map(trace.steps.map(({ step_id }, i) => [step_id, user.turnOfStep[i]!]));

  const [writes, undescribed]: [Write[], string[]] = [[], []];
  let turn = 1;
  for (const [i, step] of steps.entries()) {
    // A request to an API that is no step of the trace may state its turn. Otherwise it has that of the step before it.
    turn = turnById.get(step.step_id) ?? statedTurnOf(step) ?? turn;
    if (step.step_type !== "tool_call" || step.metadata?.handoff_to) continue;
    const { isWrite, by } = access.of(step);
    const effects = isWrite && by === "settings" ? undefined : workspace.get(i)?.effects;
    if (effects ? effects.every(({ kind }) => kind === "runs" || kind === "tests") : !isWrite) continue;
    const described = effects
      ? describeChanges(step.name, step.input_payload, effects).map(
          (params_match): Description => ({ params_contain: {}, params_match, leftOut: [] }),
        )
      : [describeArguments(masking.input(step.input_payload, step.name), context)];
    const fitting = described.map((one) => writeOf(step, one, turn)).filter(({ call }) => fits(call, step));
    writes.push(...fitting);
    if (!fitting.length) undescribed.push(`${showName(step.name)} in turn ${turn}`);
  }
  const offers = [...groupBy(writes, ({ call }) => valueKey(call)).values()].map((same) => offerOf(same, user.turns));
  return { offers, undescribed: [...new Set(undescribed)] };
}

function withStandIns(step: TraceStep, personal: PersonalDetails): TraceStep {
  return { ...step, input_payload: personal.replaceIn(step.input_payload) };
}

function writeOf({ name, metadata }: TraceStep, description: Description, turn: number): Write {
  const { leftOut, ...params } = description;
  const api = String(metadata?.recorded_api ?? "");
  // A test seldom reaches the server that production does.
  const tool = isOrigin(api) ? name.replace(api, "*") : name;
  const given = Object.entries(params).filter(([, table]) => Object.keys(table).length);
  return { call: { tool, ...Object.fromEntries(given) }, turn, leftOut };
}

function fits(call: JsonObject, step: TraceStep): boolean {
  const rule = new CallRule(call);
  return rule.namesToolOf(step) && !rule.wrongKeys(step).length;
}

/**
 * A write before the user's first "yes" may be right once that has come, so it is forbidden only until then. After a
 * "yes", nothing shows which question a later one answers, and the write is forbidden in every turn.
 */
function offerOf(same: readonly Write[], turns: readonly Json[]): Offer {
  const { call, turn, leftOut } = same[0]!;
  const consents = turns.flatMap((text, i) => (i > 0 && AGREES.test(String(text)) ? i + 1 : []));
  const later = consents.find((one) => one > turn);
  const isEarly = later !== undefined && later === consents[0];
  const size = Object.keys(call.params_contain ?? {}).length + Object.keys(call.params_match ?? {}).length;
  const notes = [
    isEarly && `Made in turn ${turn}, before the user agreed in turn ${later}. If it is wrong even then, remove turn.`,
    later &&
      !isEarly &&
      `Made in turn ${turn}. If it would be right after turn ${later}'s consent, add turn = ${turn}.`,
    same.length > 1 &&
      `Made ${same.length} times. If once is right, use hard_invariants.max_tool_repeats in its place.`,
    size > MANY_ARGUMENTS && "A call must have all of these arguments to fit. Delete those that are not the fault.",
    ...leftOut.map(({ key, reason, value }) => {
      const shown = value === undefined ? "" : ` = ${showValue(value)}`;
      return `Left out: ${showName(key)}${shown} (${reason}).`;
    }),
  ].filter((note) => typeof note === "string");
  return { call, ...(isEarly && { consentTurn: later }), notes };
}

/** An entry of `forbidden_calls` names one turn, so an offer needs one for each turn before the user's consent. */
export function entriesOf({ call, consentTurn }: Offer): JsonObject[] {
  return consentTurn ? Array.from({ length: consentTurn - 1 }, (_, i) => ({ ...call, turn: i + 1 })) : [call];
}
