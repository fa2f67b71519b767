// This is `agentdiff/sdk`. It ships inside the user's agent, so it imports nothing until a recording asks for it.
import type { AsyncLocalStorage } from "node:async_hooks";

// biome-ignore lint/suspicious/noExplicitAny: only `any` accepts every function and keeps its own types.
type AnyFunction = (...args: any[]) => any;
/** A `Date` is a string in JSON. Each hint gives the path and type of such a value in a result, the innermost first. */
type TypeHints = [path: string[], type: keyof typeof REVIVERS][];
type Outcome = ({ result?: unknown; javascript?: TypeHints } | { error: { name: string; message: string } }) & {
  async?: boolean;
};
type Post = (url: string, body: string) => { id: number } | { outcome: Outcome } | { miss: string };

/** Records each call of a tool. In a replay it gives back the recorded result, and the tool does not run. */
export function tool<F extends AnyFunction>(name: string, work: F): F;
export function tool<F extends AnyFunction>(work: F): F;
export function tool<F extends AnyFunction>(first: string | F, work?: F): F {
  return wrap("tool", tool, first, work);
}

/** Records and replays, as `tool` does, work that is not a tool, such as a search or reading the clock. */
export function step<F extends AnyFunction>(name: string, work: F): F;
export function step<F extends AnyFunction>(work: F): F;
export function step<F extends AnyFunction>(first: string | F, work?: F): F {
  return wrap("step", step, first, work);
}

const REVIVERS = {
  Date: (value: never) => new Date(value),
  Map: (value: never) => new Map(value),
  Set: (value: never) => new Set(value),
  BigInt: (value: never) => BigInt(value),
  URLSearchParams: (value: never) => new URLSearchParams(value),
  Buffer: (value: never) => Buffer.from(value),
};

let connection: { post: Post; currentCall: AsyncLocalStorage<number> } | undefined;

function wrap<F extends AnyFunction>(kind: string, wrapper: AnyFunction, first: string | F, second: F | undefined): F {
  const [name, work] = typeof first === "string" ? [first, second] : [first?.name, first];
  if (!name || typeof work !== "function") throw new TypeError(`Write ${kind}("name", fn), or pass a named function.`);
  const given = globalThis.process?.env?.AGENTDIFF_SDK_URL;
  // agentdiff/vitest sets this global, whose `url` is there only while a test is recorded.
  const recorder: { url?: string } | undefined = given
    ? { url: given }
    : Reflect.get(globalThis, Symbol.for("agentdiff.recorder"));
  if (!recorder) return work;
  const source = { stack: stackAbove(wrapper) };

  return new Proxy(work, {
    apply(_, self, args) {
      const { url } = recorder;
      if (!url) return work.apply(self, args);
      connection ??= {
        post: createPost(),
        currentCall: new (process.getBuiltinModule("async_hooks").AsyncLocalStorage)(),
      };
      const { post, currentCall } = connection;
      const parent = currentCall.getStore();
      const reply = post(`${url}/call`, serialize({ kind, name, input: inputOf(args), parent, source }));
      if ("miss" in reply) throw new Error(reply.miss);
      if ("outcome" in reply) return replay(reply.outcome);

      const report = (outcome: Outcome): unknown => post(`${url}/result`, serialize({ id: reply.id, outcome }));
      const recordError = (error: unknown, async?: boolean): never => {
        const { name = "Error", message = String(error) } = Object(error);
        report({ error: { ...primitiveFieldsOf(error), name, message }, async });
        throw error;
      };
      const recordResult = (result: unknown, async?: boolean): unknown => {
        if (isStream(result)) recordError(new TypeError(`${name} returns a stream, which cannot be recorded.`), async);
        const hints = typeHintsOf(JSON.parse(serialize({ result })).result, result, []);
        report({ result, async, ...(hints.length > 0 && { javascript: hints }) });
        return result;
      };
      let value: unknown;
      try {
        value = currentCall.run(reply.id, () => work.apply(self, args));
      } catch (error) {
        recordError(error);
      }
      if (typeof Object(value).then !== "function") return recordResult(value);
      return Promise.resolve(value).then(
        (result) => recordResult(result, true),
        (error) => recordError(error, true),
      );
    },
  });
}

const MAX_FRAMES = 30;

/** The stack tells agentdiff which code to watch. A function's own text will not do, since each loader rewrites it. */
function stackAbove(wrapper: AnyFunction): string {
  const [holder, limit] = [{ stack: "" }, Error.stackTraceLimit];
  // `Reflect.set` does not throw where the built-in objects are frozen.
  Reflect.set(Error, "stackTraceLimit", MAX_FRAMES);
  Error.captureStackTrace(holder, wrapper);
  Reflect.set(Error, "stackTraceLimit", limit);
  return String(holder.stack);
}

function replay(outcome: Outcome): unknown {
  if (!("error" in outcome)) {
    for (const [path, type] of outcome.javascript ?? []) {
      const keys = ["result", ...path];
      const holder = keys
        .slice(0, -1)
        .reduce((node, key) => (Object.hasOwn(node, key) ? Object(node[key]) : {}), Object(outcome));
      if (Object.hasOwn(holder, keys.at(-1)!)) holder[keys.at(-1)!] = REVIVERS[type](holder[keys.at(-1)!] as never);
    }
    return outcome.async ? Promise.resolve(outcome.result) : outcome.result;
  }
  const error = Object.assign(new Error(outcome.error.message), outcome.error);
  if (outcome.async) return Promise.reject(error);
  throw error;
}

/** Finds the values that JSON turns into another type. It walks `json`, since `value` may have cycles. */
function typeHintsOf(json: unknown, value: unknown, path: string[]): TypeHints {
  const type = Object(value).constructor?.name;
  const members = Object(isCollection(value) ? [...value] : value);
  const entries = typeof json === "object" && json && type !== "Buffer" ? Object.entries(json) : [];
  const hints = entries.flatMap(([key, item]) => typeHintsOf(item, members[key], [...path, key]));
  return Object.hasOwn(REVIVERS, type) ? [...hints, [path, type]] : hints;
}

/** Picks an error's primitive fields, such as `code` and `status`, since callers branch on them. */
function primitiveFieldsOf(error: unknown): object {
  const entries = isObject(error) ? Object.entries(error) : [];
  return Object.fromEntries(entries.filter(([, value]) => !isObject(value)));
}

/** Jest runs a test in a realm of its own, where `instanceof` is false for the errors and values that Node makes. */
function isInstance(value: unknown, type: { new (...args: never[]): unknown; name: string }): boolean {
  return value instanceof type || Object.prototype.toString.call(value) === `[object ${type.name}]`;
}

function isCollection(value: unknown): value is Iterable<unknown> {
  return isInstance(value, Map) || isInstance(value, Set);
}

/** This is `instanceof Object` for a value of any realm. */
function isObject(value: unknown): value is object {
  return Object(value) === value && Object.getPrototypeOf(value) !== null;
}

function isStream(value: unknown): boolean {
  const object = Object(value);
  return Symbol.asyncIterator in object || /^(?:Generator|Response)$/.test(object[Symbol.toStringTag]);
}

function isPlain(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  // Each realm has its own `Object.prototype`, which is known by having no prototype itself.
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || (Object.getPrototypeOf(prototype) === null && prototype.constructor?.name === "Object");
}

/**
 * An argument with all the keys of one row is the context that the Vercel AI SDK, LangChain, the OpenAI Agents SDK or
 * MCP passes to a tool. A key that a user's own options may have, such as `signal`, counts only with a second one.
 */
const CONTEXT_KEYS = [
  ["toolCallId"],
  ["toolCall"],
  ["configurable"],
  ["recursionLimit", "callbacks"],
  ["usage", "isToolApproved"],
  ["signal", "sendNotification"],
];

function isSignal(value: unknown): boolean {
  return value instanceof AbortSignal;
}

/** Gives a call's input without the context that frameworks pass after the arguments, which differs on every call. */
function inputOf(args: unknown[]): unknown {
  const isContext = (value: unknown): boolean =>
    value === undefined ||
    isSignal(value) ||
    CONTEXT_KEYS.some((keys) => keys.every((key) => key in Object(value))) ||
    (isPlain(value) && Object.values(value).some(isSignal) && Object.values(value).every(isSignal));
  const own = args.slice(0, 1 + args.findLastIndex((value, i) => !i || !isContext(value)));
  return own.length === 1 && isPlain(own[0]) ? own[0] : own.length ? { args: own } : {};
}

/** Plain `JSON.stringify` throws on a bigint, and makes `{}` of a `Map` or an `Error`, so that any two look alike. */
function serialize(message: object): string {
  return JSON.stringify(message, (_, value) => {
    if (typeof value === "bigint" || isInstance(value, RegExp) || value instanceof URLSearchParams)
      return String(value);
    if (isInstance(value, Error)) return { ...value, name: value.name, message: value.message };
    return isCollection(value) ? [...value] : value;
  });
}

const WORKER_SOURCE = `
const { port, flag } = require("node:worker_threads").workerData;
const finish = (answer) => {
  port.postMessage(answer);
  Atomics.store(flag, 0, 1);
  Atomics.notify(flag, 0);
};
port.on("message", ({ url, body }) => {
  const request = require("node:http").request(url, { method: "POST" }, async (response) => {
    const text = await require("node:stream/consumers").text(response).catch(String);
    finish({ ok: response.statusCode === 200, text });
  });
  request.on("error", (error) => finish({ ok: false, text: error.message })).end(body);
});`;
const LONGEST_WAIT_MS = 60_000;

/** A wrapped function may be synchronous, so a worker makes the request while this thread waits. */
function createPost(): Post {
  const { MessageChannel, Worker, receiveMessageOnPort } = process.getBuiltinModule("worker_threads");
  const { port1, port2: port } = new MessageChannel();
  const flag = new Int32Array(new SharedArrayBuffer(4));
  new Worker(WORKER_SOURCE, {
    eval: true,
    execArgv: [],
    env: {},
    workerData: { port, flag },
    transferList: [port],
  }).unref();
  return (url, body) => {
    Atomics.store(flag, 0, 0);
    port1.postMessage({ url, body });
    Atomics.wait(flag, 0, 0, LONGEST_WAIT_MS);
    const { ok, text = "no answer" } = receiveMessageOnPort(port1)?.message ?? {};
    if (!ok) throw new Error(`agentdiff could not record this call: ${text}`);
    return JSON.parse(text);
  };
}
