// A tool loop on Gemini's generateContent.
// usage: node gemini.mjs [stream]
import { GoogleGenAI } from "@google/genai";
import { instructions, outcome, streamed, task, tools } from "./story.mjs";

const { models } = new GoogleGenAI({});
const functionDeclarations = tools.map(({ parameters, ...tool }) => ({ ...tool, parametersJsonSchema: parameters }));
const config = { systemInstruction: instructions, tools: [{ functionDeclarations }] };
const contents = [{ role: "user", parts: [{ text: task }] }];

async function nextParts() {
  const request = { model: "gemini-2.5-flash", contents, config };
  const chunks = streamed ? await models.generateContentStream(request) : [await models.generateContent(request)];
  const parts = [];
  for await (const chunk of chunks) parts.push(...chunk.candidates[0].content.parts);
  return parts;
}

function answer({ functionCall: { name, args } }) {
  const { result, error } = outcome(name, args);
  return { functionResponse: { name, response: error ? { error } : { output: result } } };
}

for (;;) {
  const parts = await nextParts();
  const results = parts.filter((part) => part.functionCall).map(answer);
  if (results.length === 0) {
    console.log(parts.map((part) => part.text).join(""));
    break;
  }
  contents.push({ role: "model", parts }, { role: "user", parts: results });
}
