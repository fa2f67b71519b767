const lock = { "package-lock.json": {}, "vendor/agentdiff-0.1.0.tgz": "" };
export const nodeProject = (...names) => ({
  "package.json": {
    dependencies: Object.fromEntries(names.map((name) => [name, "1"])),
    packageManager: "any@1",
    devDependencies: { agentdiff: "file:vendor/agentdiff-0.1.0.tgz" },
  },
  ...lock,
});
const without = ({ "package-lock.json": _, ...files }) => files;
const PINNED = `--package github:acme/agentdiff#${"a".repeat(40)}`;
const pyproject = (...names) => `[project]\nrequires-python = ">=3.11"\ndependencies = ${JSON.stringify(names)}\n`;

/**
 * There is one project of each kind. An entry has its files, the folder and flags for `init`, text that `init` must
 * print, and a line that the workflow must install it with.
 */
export const PROJECTS = [
  [nodeProject("ai", "@ai-sdk/anthropic"), ".", "", "Vercel AI SDK, Node", "npm ci"],
  [
    { ...without(nodeProject("@langchain/langgraph", "@opentelemetry/api")), "pnpm-lock.yaml": "", ".nvmrc": "22" },
    ".",
    "",
    "LangGraph, Node",
    "pnpm install --frozen-lockfile",
  ],
  [
    { ...without(nodeProject("@openai/agents")), "yarn.lock": "" },
    ".",
    "",
    "OpenAI Agents, Node",
    "yarn install --frozen-lockfile",
  ],
  [
    { ...without(nodeProject("@opentelemetry/sdk-node")), "yarn.lock": "__metadata:\n  version: 8\n" },
    ".",
    "",
    "OpenTelemetry, Node",
    "yarn exec agentdiff check",
  ],
  [
    { ...without(nodeProject("express")), "bun.lock": "" },
    ".",
    "--token-service https://gate.example.com",
    "generic, Node",
    "bun install --frozen-lockfile",
  ],
  [
    { ...nodeProject(), "apps/it's $HOME: #1/package.json": { dependencies: { ai: "7" } } },
    "apps/it's $HOME: #1",
    "",
    "Vercel AI SDK, Node",
    "$PWD/$PACKAGE_1/node_modules/.bin",
  ],
  [
    { ...nodeProject(), "requirements.txt": "\ufeff# Pinned.\r\n\r\nLangGraph==1.3.6\r\n" },
    ".",
    "",
    "LangGraph, Python",
    "pip install --requirement",
  ],
  [
    { "uv.lock": "", "pyproject.toml": pyproject(), "crew/pyproject.toml": pyproject("crewai[tools]>=1") },
    "crew",
    PINNED,
    "CrewAI, Python",
    "uv sync --locked",
  ],
  [
    {
      "poetry.lock": "",
      "pyproject.toml": '[tool.poetry.dependencies]\nopenai_agents = "*"',
      ".python-version": "3.12",
    },
    ".",
    "--package @acme/agentdiff@0.1.0",
    "OpenAI Agents, Python",
    "poetry install --no-root",
  ],
  [
    {
      "Pipfile.lock": "",
      Pipfile: 'requires.python_version = "3.11"\n[packages]\nopeninference-instrumentation-openai = "*"',
    },
    ".",
    "--package https://example.com/agentdiff-0.1.0.tgz",
    "OpenTelemetry, Python",
    "pipenv sync",
  ],
  [
    { "bot/pyproject.toml": pyproject("anthropic"), "tools/a b.tgz": "" },
    "bot",
    ["--package", "../tools/a b.tgz"],
    "generic, Python",
    'PACKAGE: "./tools/a b.tgz"',
  ],
  [
    { ...nodeProject(), "bot/package.json": { dependencies: { ai: "7" } }, "bot/package-lock.json": {} },
    "bot",
    "",
    "Vercel AI SDK, Node",
    "packages\n        run: |\n          npm ci",
  ],
  [
    { ...nodeProject("ai"), "requirements-dev.txt": "-r deps/base.txt", "deps/base.txt": "-r base.txt\ncrewai" },
    ".",
    "-- python main.py",
    "CrewAI, Python",
    "--requirement requirements-dev.txt",
  ],
  [
    { ...nodeProject("express"), "requirements.txt": "langgraph" },
    ".",
    `${PINNED} -- node index.js`,
    "generic, Node",
    "npm ci",
  ],
  [{}, ".", `--example ${PINNED}`, "generic, Node", "npm install --prefix"],
].map(([files, folder, flags, kind, line]) => ({
  files,
  folder,
  kind,
  line,
  args: ["init", "--with-approve", ...(Array.isArray(flags) ? flags : flags.split(" ").filter(Boolean))],
}));
