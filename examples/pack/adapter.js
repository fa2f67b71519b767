// Reads a help desk's export: { "ticket": "T-1", "macros": [{ "name": "refund", "fields": { "amount": 20 } }] }
export default {
  name: "help_desk",
  description: "A help desk's ticket, with the macros that were applied",
  detect: (data) => Array.isArray(data?.macros),
  read: ({ ticket, macros }) => [
    {
      trace_id: ticket,
      agent_name: "help_desk",
      task_input: {},
      steps: macros.map(({ name, fields }, i) => ({
        step_id: String(i),
        step_index: i,
        step_type: "tool_call",
        name,
        input_payload: fields,
      })),
    },
  ],
};
