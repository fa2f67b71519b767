// Joins the pieces of a function call whose arguments Vertex AI streams, each with the JSON path of its place.
import { listOf, objectOf, textOrEmpty } from "../../adapters/fields.js";
import { isObject, type Json, type JsonObject, type JsonPath, valueAt } from "../../core/json.js";
import { MAX_DEPTH } from "../../core/limits.js";

const PATH_STEP = /\.([^.[]+)|\[(\d+)\]|\[['"](.*?)['"]\]/g;

export function withWholeCalls(parts: readonly Json[]): Json[] {
  const joined: Json[] = [];
  let open: JsonObject | undefined;
  for (const part of parts) {
    const { functionCall } = objectOf(part);
    if (!isObject(functionCall)) {
      joined.push(part);
      continue;
    }
    const { partialArgs, willContinue, ...call } = functionCall;
    // A piece with nothing in it only says that the call has ended.
    if (call.name || (!open && (partialArgs || call.args))) {
      open = call;
      joined.push({ ...objectOf(part), functionCall: call });
    }
    for (const piece of open ? listOf(partialArgs) : []) open!.args = withArgument(open!.args, objectOf(piece));
    if (!willContinue) open = undefined;
  }
  return joined;
}

function withArgument(args: Json | undefined, { jsonPath, stringValue, numberValue, boolValue }: JsonObject): Json {
  const steps = [...textOrEmpty(jsonPath).matchAll(PATH_STEP)].slice(0, MAX_DEPTH);
  const path = steps.map(([, name, index, quoted]) => name ?? quoted ?? Number(index));
  const text = typeof stringValue === "string" ? textOrEmpty(valueAt(args, path)) + stringValue : undefined;
  return withValueAt(args, path, text ?? numberValue ?? boolValue ?? null);
}

function withValueAt(holder: Json | undefined, [key, ...rest]: JsonPath, value: Json): Json {
  if (key === undefined) return value;
  const inner = withValueAt(valueAt(holder, [key]), rest, value);
  return typeof key === "number" ? listOf(holder).toSpliced(key, 1, inner) : { ...objectOf(holder), [key]: inner };
}
