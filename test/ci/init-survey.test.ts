import { rmSync } from "node:fs";
import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { loadConfig } from "../../src/index.js";
import { agentdiff, read } from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { git } from "./support/git.js";
import { NODE_SERVICES } from "./support/node-services.js";
import { PYTHON_SERVICES } from "./support/python-services.js";

const GATE = ".github/workflows/agentdiff.yml";
const FASTAPI = PYTHON_SERVICES["FastAPI in one file"].files;
const ASKS = "client.chat.completions.create(messages=messages)";
const python = (text) => ({ "main.py": `import openai\napp = FastAPI()\n${text}\n` });
const express = (text) => ({
  "server.js": `const OpenAI = require("openai");\nconst app = express();\n${text}\napp.listen(process.env.PORT);\n`,
});

async function init(files, line = "init") {
  inFolder(files);
  return initHere(line);
}

async function initHere(line = "init") {
  const { code, stderr } = await agentdiff(line);
  expect(code).toBe(0);
  const text = read("agentdiff.toml");
  const { service, scenario } = parse(text);
  return { stderr, text, service, scenario: scenario.default };
}

describe("a service", () => {
  test.each(Object.entries({ ...PYTHON_SERVICES, ...NODE_SERVICES }))("%s", async (_, { files, service }) => {
    const { scenario, stderr } = await init(files);
    expect((await loadConfig("agentdiff.toml")).service).toEqual(service);
    expect(Object.keys(scenario)).toEqual(["turns"]);
    expect(stderr).toContain("Its turns are only a sample.");
    expect(read(GATE).includes("setup-python")).toBe("requirements.txt" in files);
  });

  test.each([
    [
      "a parameter in one of two paths",
      python(`@app.post("/{agent}/invoke")\n@app.post("/invoke")\ndef go(r):\n    request.json["text"]\n    ${ASKS}`),
      { url: expect.stringMatching(/\}\/invoke$/), body: { text: "{{input}}" } },
    ],
    [
      "a reply that is built first",
      python(
        `@app.post("/")\ndef go():\n    text = request.get_json().get("message")\n    ${ASKS}\n    data = {"answer": 1}\n    return jsonify(data)`,
      ),
      { body: { message: "{{input}}" }, output: "answer" },
    ],
    [
      "a history beside the message",
      python(
        `class In(BaseModel):\n    message: str\n    history: list = []\n@app.post("/chat")\ndef go(body: In):\n    pass`,
      ),
      { body: { message: "{{input}}", history: "{{history}}" } },
    ],
    [
      "a handler that hands the request on",
      {
        ...express('app.post("/q", async (req, res) => answer(req, res));'),
        "a.js": `exports.answer = async (req, res) => {\n  ${ASKS};\n  res.send({ text: req.body.userQuery });\n};`,
      },
      { body: { userQuery: "{{input}}" }, output: "text" },
    ],
    [
      "a body with a type",
      express(
        `app.post("/q", async (req, res) => {\n  const { messages, chatId }: { messages: M[]; chatId: string } = (await req.json()) as B;\n  ${ASKS};\n});`,
      ),
      { body: { messages: "{{messages}}", chatId: "{{session}}" } },
    ],
    [
      "a router that is required where it is mounted",
      {
        ...express('app.use("/v2", auth, require("./routes/ask"));'),
        "routes/ask.js": `router.route("/ask").get(page);\nrouter.post("/ask", (req, res) => {\n  req.body.question;\n});`,
      },
      { url: "http://127.0.0.1:{{port}}/v2/ask" },
    ],
    [
      "a class as a Django view",
      {
        "manage.py": "DJANGO_SETTINGS_MODULE",
        "urls.py": 'urlpatterns = [\n    path("v/", csrf_exempt(Talk.as_view()), name="v"),\n]',
        "views.py": `import openai\nclass Talk(APIView):\n    def post(self, request):\n        request.data.get("prompt")\n        ${ASKS}\n        return Response({"reply": 1})`,
      },
      { url: "http://127.0.0.1:{{port}}/v/", body: { prompt: "{{input}}" }, output: "reply" },
    ],
  ])("is read with %s", async (_, files, service) => {
    expect((await init(files)).service).toMatchObject(service);
  });

  test.each([
    ["body", python(`@app.post("/go")\ndef go(body: Elsewhere):\n    ${ASKS}`)],
    ["url", python(`@app.post("/{team}/go")\ndef go():\n    request.json["message"]\n    ${ASKS}`)],
    [
      "url",
      python(
        `router = APIRouter(prefix=os.environ["ROOT"])\n@router.post("/chat")\ndef go():\n    request.json["message"]`,
      ),
    ],
  ])("whose %s the source does not show is not recorded until that is set (%#)", async (key, files) => {
    const { stderr, text } = await init(files);
    expect([stderr, text]).toEqual([expect.stringContaining(`its ${key}`), expect.stringContaining(`\n# ${key} = `)]);
    expect(await agentdiff("record")).toMatchObject({ code: 2, stderr: expect.stringContaining(`[service] ${key}`) });
  });

  test.each([
    ['key = request.json.get("chat_id") or uuid4()', "chat_id"],
    ['key = request.json.get("chat_id", uuid4())', undefined],
    ['key = request.json["chat_id"]\n    request_id = uuid4()', undefined],
  ])("with %s names its own session at %s", async (line, session) => {
    const route = `@app.post("/chat")\ndef go():\n    request.json["text"]\n    ${line}\n    return {"chat_id": key}`;
    const { service } = await init(python(route));
    expect([service.body.chat_id, service.session]).toEqual(["{{session}}", session]);
  });

  test("decides the workflow's language, also when that is written anew", async () => {
    const files = {
      ...FASTAPI,
      "package.json": { dependencies: { ai: "7" } },
      "requirements.txt": "fastapi\nanthropic",
    };
    const { stderr } = await init(files);
    const gate = read(GATE);
    expect(gate).toMatch(/pip install[\s\S]*ANTHROPIC_API_KEY/);
    expect(stderr).toContain("uvicorn, which your dependencies do not name");
    rmSync(GATE);
    expect((await initHere()).stderr).not.toContain("sample");
    expect(read(GATE)).toBe(gate);
  });

  test("with packages of its own is pointed to", async () => {
    const files = Object.fromEntries(Object.entries(FASTAPI).map(([path, text]) => [`backend/${path}`, text]));
    const { service, stderr } = await init(files);
    expect([service, stderr]).toEqual([undefined, expect.stringContaining("the service in backend/")]);
  });
});

test.each([
  [
    "a library with a sample server",
    { "examples/main.py": FASTAPI["main.py"], "lib/llm.py": FASTAPI["agent.py"].replaceAll("messages)", "text)") },
  ],
  ["a server in a test", { "tests/main.py": FASTAPI["main.py"], "llm.py": "import openai" }],
  ["a service with no model", { "main.py": FASTAPI["main.py"] }],
  ["a contact form", python('@app.post("/contact")\ndef go():\n    send_mail(request.json["message"])')],
  [
    "a library that can serve",
    {
      "index.js": `import "x";\nimport ai from "ai";\nexport function serve() {\n  const app = express();\n  app.post("/chat", (req) => {\n    req.body.message;\n  });\n  app.listen(3000);\n}`,
    },
  ],
  ["a script", { "main.py": `import openai\ndef chat(messages):\n    ${ASKS}\n\nprint(chat([]))` }],
  ["a wrapper of the model", { "main.py": "import llm", "llm.py": `import openai\ndef send(messages):\n    ${ASKS}` }],
  ["a function that needs more", { "bot.py": `import openai\ndef chat(messages, user):\n    ${ASKS}` }],
])("%s gets the config of an empty project", async (_, files) => {
  const { text } = await init(files);
  rmSync("agentdiff.toml");
  for (const path of Object.keys(files)) rmSync(path);
  expect((await initHere()).text).toBe(text);
});

test("a command that is given beats all that could be found", async () => {
  const { service, scenario } = await init({ ...FASTAPI, "cases.csv": "input\nHi" }, "init -- python3 cli.py");
  expect([service, scenario]).toEqual([undefined, { command: ["python3", "cli.py"] }]);
});

describe("a function that takes a history", () => {
  const AGENT = `import openai\n\ndef ask(messages):\n    return ${ASKS}\n\ndef run(messages: list[dict], limit=5):\n    return ask(messages)\n`;

  test("is the outermost one, and is recorded in the project's environment", async () => {
    const { scenario, stderr } = await init({ "agent.py": AGENT, "uv.lock": "" });
    expect(scenario).toEqual({ agent: "agent.py:run", turns: [expect.any(String), expect.any(String)] });
    expect(stderr).toContain("uv run agentdiff record");
  });

  test("is found in TypeScript", async () => {
    const text =
      'import { generateText } from "ai";\nexport const reply = async (history: M[], o?: O) => {\n  generateText({});\n};';
    expect((await init({ "src/bot.ts": text })).scenario.agent).toBe("src/bot.ts:reply");
  });

  test("gives way to its script", async () => {
    const { scenario } = await init({ "agent.py": `${AGENT}\nif __name__ == "__main__":\n    run([])\n` });
    expect(scenario).toEqual({ command: "python3 agent.py" });
  });

  test("gets a row's input as a turn", async () => {
    const { scenario } = await init({ "agent.py": AGENT, "cases.csv": "input\nHi" });
    expect(scenario).toEqual({ agent: "agent.py:run", cases: "cases.csv", turns: ["{{input}}"] });
  });
});

describe("a file of cases", () => {
  test.each([
    ["evals/refunds.csv", '\ufeffRefund cases;\r\n\r\n"Name";"Input "\r\nmug;Refund it.\r\n'],
    ["cases.csv", "Name,Turn 1,Turn 2\nmug,Refund it.,Yes.\n"],
    ["cases.jsonl", '\n{"name": "mug", "turns": ["Refund it.", "Yes."]}\n'],
  ])("%s takes the place of the sample turns", async (path, text) => {
    const { scenario, stderr } = await init({ ...FASTAPI, "orders.csv": "input\n1", [path]: text });
    expect([scenario, stderr]).toEqual([{ cases: path }, expect.stringContaining(`Each row of ${path}`)]);
  });

  test.each([
    [{ ...FASTAPI, "cases.csv": "Question\nHi" }, /column "question".*\n.*\n# input = "\{\{question\}\}"/],
    [{ ...FASTAPI, "cases.csv": `input${"\nHi".repeat(99)}` }, /it has 100 lines/],
    [{ ...FASTAPI, "cases.csv": "input\nHi", ".gitignore": "*.csv" }, /let git track it/],
    [{ "agent.py": "print(1)", "cases.csv": "input\nHi" }, /read its task from AGENTDIFF_INPUT/],
  ])("is only offered if it might test nothing or cost much (%#)", async (files, advice) => {
    inFolder(files);
    git("init", "--quiet");
    const { scenario, text, stderr } = await initHere();
    expect([scenario.cases, text]).toEqual([undefined, expect.stringMatching(advice)]);
    expect(text).toContain('\n# cases = "cases.csv"');
    expect(stderr).toContain("cases.csv looks like a file of cases");
  });
});

test("a saved trace and a test that calls the agent are pointed to", async () => {
  const { stderr } = await init({
    ...FASTAPI,
    "logs/a.json": { level: "info" },
    "logs/b.json": "{",
    "logs/last night.json": [
      { role: "user", content: "Hi" },
      { role: "assistant", content: "Hello" },
    ],
    "tests/test_a.py": "from unittest import mock\nimport agent\ndef test_a(): pass",
    "tests/test_b.py": "import math\ndef test_b(): pass",
    "tests/test_c.py": "from main import app\ndef test_c(): pass",
  });
  expect(stderr).toContain("agentdiff add NAME --from 'logs/last night.json'");
  expect(stderr).toMatch(/test_c\.py .* pytest fixture/);
});

test("a Vitest test is pointed to the helper", async () => {
  const files = {
    "bot.ts": 'import "ai";\nimport x from "ai";',
    "bot.test.ts": 'import "vitest";\nimport { run } from "./bot.js";',
  };
  expect((await init(files)).stderr).toMatch(/bot\.test\.ts .* Vitest helper/);
});

test("a file's name stays text in the config and on the terminal", async () => {
  const { "main.py": main, ...others } = PYTHON_SERVICES["FastAPI in one file"].files;
  const { text, stderr } = await init({ ...others, 'a"\x1b/main.py': main, "cases $(x).csv": "query\nHi" });
  expect(Object.keys(parse(text))).toEqual(["service", "scenario"]);
  expect(stderr).not.toContain("\x1b");
});
