// What kind of agent a project has.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Warn } from "../model/errors.js";
import { type Folders, nearest, nodeDependencies, pythonDependencies } from "./manifests.js";

export interface Framework {
  name: string;
  packages: RegExp;
  /** What to know when recording it. */
  advice?: string;
  /** Keeps its own uploads out of recordings and replays. */
  env?: Record<string, string>;
}

/** The first that fits counts, so a framework comes before the tracing that it brings along. */
const FRAMEWORKS: readonly Framework[] = [
  {
    name: "LangGraph",
    packages: /^(?:@langchain\/)?langgraph$/,
    advice: "If a Python ChatOpenAI streams, pass it stream_usage=True, or the cost is unknown.",
  },
  {
    name: "CrewAI",
    packages: /^crewai$/,
    env: { CREWAI_DISABLE_TELEMETRY: "true", CREWAI_TRACING_ENABLED: "false" },
  },
  { name: "OpenAI Agents", packages: /^(?:@openai\/|openai-)agents$/, env: { OPENAI_AGENTS_DISABLE_TRACING: "1" } },
  {
    name: "Vercel AI SDK",
    packages: /^ai$/,
    advice: "Name a provider's model, as in openai(...): a plain string goes to Vercel's gateway, and is not recorded.",
  },
  {
    name: "OpenTelemetry",
    packages: /^(?:@opentelemetry\/|opentelemetry-|(?:@arizeai\/)?openinference-)/,
    advice: "Export spans by OTLP over HTTP to the endpoint in the environment, and flush them before the agent exits.",
  },
];
const GENERIC: Framework = { name: "generic", packages: /^/ };

const KEYS: [RegExp, string[]][] = [
  [/openai/, ["OPENAI_API_KEY"]],
  [/anthropic/, ["ANTHROPIC_API_KEY"]],
  [/google[-/]gen|^@ai-sdk\/google$/, ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"]],
];

const PYTHON_FILES = ["uv.lock", "poetry.lock", "Pipfile.lock", "requirements.txt", "pyproject.toml", "setup.py"];
const PYTHON_RUNNERS: Record<string, string> = {
  "uv.lock": "uv run python",
  "poetry.lock": "poetry run python",
  "Pipfile.lock": "pipenv run python",
};

export interface Detection {
  framework: Framework;
  language: "Python" | "Node" | undefined;
  /** The file that Python's packages are installed from. */
  pythonFile: string | undefined;
  /** The variables of the providers' keys. */
  keys: string[];
  /** A guess at what runs the agent. */
  command: string | undefined;
}

export function detect(folders: Folders, warn: Warn): Detection {
  const [pythonManifest, nodeManifest] = [nearest(folders, PYTHON_FILES), nearest(folders, ["package.json"])];
  const python = pythonManifest ? pythonDependencies(dirname(pythonManifest), warn) : [];
  const node = nodeManifest ? [...nodeDependencies(dirname(nodeManifest), warn).keys()] : [];
  const uses = ({ packages }: Framework, names: string[]): boolean => names.some((name) => packages.test(name));
  const framework = FRAMEWORKS.find((one) => uses(one, [...python, ...node])) ?? GENERIC;
  const file = ["py", "mjs", "js", "ts"]
    .flatMap((ending) => [`agent.${ending}`, `src/agent.${ending}`])
    .find((path) => existsSync(join(folders.project, path)));

  // A Python project may have a package.json just to hold agentdiff, and a monorepo has both.
  const isPython = file
    ? file.endsWith(".py")
    : framework === GENERIC
      ? pythonManifest && dirname(pythonManifest).length >= dirname(nodeManifest ?? "").length
      : uses(framework, python);
  // The members of a uv workspace share the lock at its top.
  const pythonFile = isPython
    ? (basename(pythonManifest ?? "") === "pyproject.toml" && nearest(folders, ["uv.lock"])) || pythonManifest
    : undefined;
  const runner = isPython
    ? (PYTHON_RUNNERS[basename(pythonFile ?? "")] ?? "python3")
    : file?.endsWith(".ts") && node.includes("tsx")
      ? "npx tsx"
      : "node";
  const used = KEYS.filter(([provider]) => [...python, ...node].some((name) => provider.test(name)));
  return {
    framework,
    language: isPython ? "Python" : (nodeManifest ?? file) ? "Node" : undefined,
    pythonFile,
    keys: used.length ? used.flatMap(([, names]) => names) : KEYS.map(([, [name]]) => name!),
    command: file && `${runner} ${file}`,
  };
}
