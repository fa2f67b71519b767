// An agent that calls no model, and returns its messages.
export function run(): object[] {
  const call = { id: "1", type: "function", function: { name: "refund", arguments: '{"amount":20}' } };
  return [
    { role: "user", content: "Refund my order." },
    { role: "assistant", content: null, tool_calls: [call] },
    { role: "tool", tool_call_id: "1", content: "done" },
    { role: "assistant", content: "I refunded it." },
  ];
}
