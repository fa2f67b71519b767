// The seeded traffic of replay.mjs. Its agent, its servers and its floor all take their bodies from here.

const WORDS = (
  "the of and to in order customer refund was shipped late on with for account invoice total item return policy " +
  "days after warehouse support asked about payment address changed because café delivery window status note"
).split(" ");

export function random(seed) {
  let state = seed + 1;
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

export function prose(seed, size) {
  const next = random(seed);
  let text = `Page ${seed}.`;
  while (text.length < size) text += ` ${WORDS[next(WORDS.length)]}${["", "", "", "", ",", ".", ".\n"][next(7)]}`;
  return text;
}

function records(seed, size) {
  const next = random(seed);
  const record = (_, i) => ({ id: `O-${1000 + next(9000)}`, total: next(50_000) / 100, note: prose(seed + i, 150) });
  return JSON.stringify(Array.from({ length: Math.ceil(size / 200) }, record));
}

const call = (turn) => ({
  role: "assistant",
  content: null,
  tool_calls: [{ id: `call_${turn}`, type: "function", function: { name: "read", arguments: `{"page":${turn}}` } }],
});

/** Each gives the size of the system prompt, the tool's result in a turn, and how many turns a request repeats. */
export const CONVERSATIONS = {
  "adds 50 kB of text": { prompt: 2000, result: (turn) => prose(turn, 50_000) },
  "adds 50 kB of JSON": { prompt: 2000, result: (turn) => records(1000 * turn, 50_000) },
  "sends 50 kB in all": { prompt: 30_000, result: (turn) => prose(turn, 1800), window: 10 },
};

/** Yields each request's body as a list of buffers, so that the agent spends next to no time on it. */
export function* requests(name, turns) {
  const { prompt, result, window = turns } = CONVERSATIONS[name];
  const opening = [
    { role: "system", content: prose(0, prompt) },
    { role: "user", content: "Read every page." },
  ];
  const head = Buffer.from(`{"model":"gpt-4o-mini","messages":${JSON.stringify(opening).slice(0, -1)}`);
  const tools = [{ type: "function", function: { name: "read", parameters: { type: "object" } } }];
  const tail = Buffer.from(`],"tools":${JSON.stringify(tools)}}`);
  const history = [];
  for (let turn = 1; turn <= turns; turn++) {
    yield [head, ...history.slice(-window), tail];
    const answer = { role: "tool", tool_call_id: `call_${turn}`, content: result(turn) };
    history.push(Buffer.from(`,${JSON.stringify(call(turn))},${JSON.stringify(answer)}`));
  }
}

export function reply(turn, turns) {
  const message = turn < turns ? call(turn) : { role: "assistant", content: "I have read them all." };
  const choices = [{ index: 0, message, finish_reason: turn < turns ? "tool_calls" : "stop" }];
  return JSON.stringify({ model: "gpt-4o-mini", choices, usage: { prompt_tokens: turn, completion_tokens: 9 } });
}

export function shuffled(count, seed) {
  const [next, items] = [random(seed), Array.from({ length: count }, (_, i) => i)];
  for (let i = count - 1; i > 0; i--) {
    const other = next(i + 1);
    [items[i], items[other]] = [items[other], items[i]];
  }
  return items;
}
