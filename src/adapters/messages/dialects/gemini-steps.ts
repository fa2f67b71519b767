import type { JsonObject } from "../../../core/json.js";
import { eachOf, idOf, objectOf, requireObject, requireText, textOf, textOrEmpty } from "../../fields.js";
import { namespaceIn } from "../../tool-facts.js";
import { tokensOf } from "../../usage.js";
import { contentText } from "../../values.js";
import { addPiece, addResult, argumentsIn, type Dialect, refuseIfAction, type Turn } from "../turns.js";

/** Reads an interaction of Gemini's Interactions API, or one of its steps. */
export const geminiSteps: Pick<Dialect, "read"> = {
  read(item, turns) {
    if (!Array.isArray(item.steps)) return readStep(item, turns);
    eachOf(item.steps, ["steps"], (step) => readStep(requireObject(step), turns));
    Object.assign(addPiece(turns, ""), {
      isPiece: false,
      model: textOf(item.model ?? item.agent),
      tokens: tokensOf(item.usage),
      isCutOff: item.status === "incomplete" || item.status === "budget_exceeded",
    });
  },
};

function readStep(step: JsonObject, turns: Turn[]): void {
  const type = textOrEmpty(step.type);
  if (type === "user_input" || type === "system_input" || type === "text")
    turns.push({ kind: type === "system_input" ? "system" : "user", text: contentText(step.content ?? [step]) });
  else if (type === "model_output") {
    eachOf(step.content, ["content"], (part) => refuseIfAction(objectOf(part).type, part));
    addPiece(turns, contentText(step.content));
  } else if (type.endsWith("_call")) {
    const isNamed = type === "function_call" || "name" in step;
    const name = isNamed ? requireText(step.name, "name") : type.replace(/_call$/, "");
    const [id, namespace] = [idOf(step.id), namespaceIn(step)];
    addPiece(turns, "", { id, name, namespace, arguments: argumentsIn(step, "arguments") });
  } else if (type.endsWith("_result")) {
    const last = turns.at(-1);
    const outcome = { content: step.result ?? "", failed: step.is_error === true };
    const result = { kind: "result", callId: idOf(step.call_id), name: textOf(step.name), ...outcome } as const;
    addResult(result, last?.kind === "model" ? last.calls : [], turns);
  } else refuseIfAction(step.type, step);
}
