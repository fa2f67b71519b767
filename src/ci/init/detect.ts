// Detects a project's language, framework and model providers.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { CommandLine } from "../../core/schemas/cassette.js";
import type { ProjectContext } from "./manifests.js";
import { type NodePackage, nodePackages } from "./node.js";
import { BARE_PYTHON, type PythonProject, pythonProject } from "./python.js";
import type { Runners } from "./survey/web-frameworks.js";

export interface Framework {
  name: string;
  packages: RegExp;
  /** What a user should know when recording an agent of this framework. */
  advice?: string;
  /** These variables keep the framework's own uploads out of recordings and replays. */
  env?: Record<string, string>;
}

/** The first match wins, so a framework comes before the tracing library that it brings along. */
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

type Language = "Python" | "Node";

const COMMANDS: [RegExp, Language][] = [
  [/(?:^|[\s/\\])(?:python[\d.]*|py|uv|poetry|pipenv|crewai)(?:\.exe)?(?:\s|$)|\.py\b/, "Python"],
  [/(?:^|[\s/\\])(?:node|npx|npm|pnpm|yarn|bun|tsx)(?:\.exe|\.cmd)?(?:\s|$)|\.[cm]?[jt]s\b/, "Node"],
];

export interface Detection {
  framework: Framework;
  language: Language | undefined;
  python: PythonProject | undefined;
  /** The Node packages at or above the project's folder, with the nearest first. */
  packages: NodePackage[];
  /**
   * The environment variables that hold the providers' keys. If no provider is detected, they are the three commonest.
   */
  keys: string[];
  knowsProvider: boolean;
  /** This file is named as an agent is. */
  script: string | undefined;
  /** A guess at the command that runs the agent. */
  command: string | undefined;
}

/** `command` runs the agent or names its file, if either is known. */
export function detect(context: ProjectContext, command: CommandLine | undefined): Detection {
  const [python, packages] = [pythonProject(context), nodePackages(context)];
  const names = { Python: python?.dependencies ?? [], Node: [...(packages[0]?.dependencies.keys() ?? [])] };
  const frameworkIn = (some: readonly string[]): Framework | undefined =>
    FRAMEWORKS.find(({ packages: pattern }) => some.some((name) => pattern.test(name)));
  const file = ["py", "mjs", "js", "ts"]
    .flatMap((ending) => [`agent.${ending}`, `src/agent.${ending}`])
    .find((path) => existsSync(join(context.project, path)));

  // A Python project may have a package.json just to hold agentdiff, and a Node one a requirements.txt for its docs.
  const line = [command ?? file ?? []].flat().join(" ");
  const present = (["Python", "Node"] as const).filter((one) => (one === "Python" ? python : packages[0]));
  const language =
    COMMANDS.find(([form]) => form.test(line))?.[1] ?? present.find((one) => frameworkIn(names[one])) ?? present[0];
  const own = language ? names[language] : [];
  const used = KEYS.filter(([provider]) => own.some((name) => provider.test(name)));
  const runners = runnersOf({ python, packages });
  return {
    framework: frameworkIn(own) ?? GENERIC,
    language,
    python,
    packages,
    keys: used.length ? used.flatMap(([, keys]) => keys) : KEYS.map(([, [key]]) => key!),
    knowsProvider: used.length > 0,
    script: file,
    command: file && `${file.endsWith(".py") ? runners.python : runners.node(file)} ${file}`,
  };
}

export function runnersOf({ python, packages }: Pick<Detection, "python" | "packages">): Runners {
  const loader = ["tsx", "ts-node"].find((name) => packages[0]?.dependencies.has(name));
  return {
    python: (python ?? BARE_PYTHON).runner,
    node: (file) => (loader && /\.m?ts$/.test(file) ? `npx ${loader}` : "node"),
  };
}
