// A tool loop on the Responses API. With `chained`, the server keeps the history and only new results are sent.
// usage: node openai-responses.mjs [stream] [chained]
import OpenAI from "openai";
import { instructions, outcomeText, streamed, task, tools } from "./story.mjs";

const { responses } = new OpenAI();
const chained = process.argv.includes("chained");
const settings = { model: "gpt-4o-mini", instructions, tools: tools.map((tool) => ({ type: "function", ...tool })) };
let history = { input: [{ role: "user", content: task }] };

function answer({ call_id, name, arguments: args }) {
  return { type: "function_call_output", call_id, output: outcomeText(name, JSON.parse(args)) };
}

for (;;) {
  const request = { ...settings, ...history };
  const response = await (streamed ? responses.stream(request).finalResponse() : responses.create(request));
  const results = response.output.filter((item) => item.type === "function_call").map(answer);
  if (results.length === 0) {
    console.log(response.output_text);
    break;
  }
  history = chained
    ? { previous_response_id: response.id, input: results }
    : { input: [...history.input, ...response.output, ...results] };
}
