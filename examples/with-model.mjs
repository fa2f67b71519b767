// Runs a command with a stand-in for OpenAI on loopback, so that the examples need no key.
// usage: node with-model.mjs COMMAND...
import { spawn } from "node:child_process";
import { once } from "node:events";
import { startModel } from "./starter/model.mjs";

const [command, ...args] = process.argv.slice(2);
const model = { OPENAI_BASE_URL: await startModel(), OPENAI_API_KEY: "none" };
const [code] = await once(spawn(command, args, { stdio: "inherit", env: { ...process.env, ...model } }), "exit");
process.exitCode = code ?? 1;
