import { describe, expect, test } from "vitest";
import { parseDataSet } from "../../src/project/config/data-sets/data-set.js";

function read(content, table = {}, { file = "cases.csv", ...options } = {}) {
  const warnings = [];
  const rows = parseDataSet(
    file,
    Buffer.from(content),
    { command: "x", cases: file, ...table },
    { hasAgent: true, hashesPrompts: false, warn: (line) => warnings.push(line), ...options },
  );
  const settings = Object.fromEntries(rows.map(({ name, settings: { command, ...own } }) => [name, own]));
  return { settings, names: rows.map(({ name }) => name), lines: rows.map(({ line }) => line), warnings };
}
const JSONL = { file: "cases.jsonl" };
const jsonl = (...rows) => rows.map((row) => JSON.stringify(row)).join("\n");
const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
const withCell = (column, cell, table = {}) => read(`name,input,${column}\na,Hi,${quoted(cell)}`, table).settings.a;

describe("a CSV file", () => {
  const CLEAN = 'name,input,output_contains\nmug,"Refund it, now.\nThanks; bye",1.50\nbond,Who is 7?,007\n';
  const SEMICOLONS = 'name;input;output_contains\nmug;"Refund it, now.\nThanks; bye";1.50\nbond;Who is 7?;007\n';
  const TABS = 'name\tinput\t\toutput_contains\nmug\t"Refund it, now.\nThanks; bye"\t\t1.50\nbond\tWho is 7?\t\t007\n';

  test.each([
    ["as it is", CLEAN, [2, 4]],
    ["with a byte order mark and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`, [2, 4]],
    ["with CR", CLEAN.replaceAll("\n", "\r"), [2, 4]],
    ["with semicolons", SEMICOLONS, [2, 4]],
    ["with its separator stated", `sep=;\n${SEMICOLONS}`, [3, 5]],
    ["with tabs and an empty column, in UTF-16", Buffer.from(`\ufeff${TABS}`, "utf16le"), [2, 4]],
    ["in big-endian UTF-16", Buffer.from(`\ufeff${TABS}`, "utf16le").swap16(), [2, 4]],
    ["under a title", `Refund cases, 2nd draft;;\n;;\n${SEMICOLONS}`, [4, 6]],
    ["with blank rows", `\n${CLEAN.replace("bond", ",,\n  \nbond")},,\n`, [3, 7]],
    ["with trailing separators", CLEAN.replace(/(contains|50|007)\n/g, "$1,,\n"), [2, 4]],
    ["with other spellings", CLEAN.replace(/.*/, " NAME , Input,Output-Contains"), [2, 4]],
    ["with pandas' index", `,${CLEAN.replace("mug", "0,mug").replace("bond", "1,bond")}`, [2, 4]],
    ["joined from two", CLEAN.replace("bond", "name,input,output_contains\n# Spies\nbond"), [2, 6]],
    ["with a guarded number", CLEAN.replace("007", '="007"'), [2, 4]],
    ["in a code fence", `\`\`\`csv\n${CLEAN}\`\`\`\n`, [3, 5]],
  ])("reads the same %s", (_, content, lines) => {
    expect(read(content)).toEqual({
      settings: {
        mug: { input: "Refund it, now.\nThanks; bye", expected: { output_contains: "1.50" } },
        bond: { input: "Who is 7?", expected: { output_contains: "007" } },
      },
      names: ["mug", "bond"],
      lines,
      warnings: [],
    });
  });

  test("keeps bare commas in its only column, a bare quote, and conflict markers inside a cell", () => {
    const inputs = (content) => Object.values(read(content).settings).map(({ input }) => input);
    expect(inputs('input\nHi, you; there\nA 12" pan\n"a\n=======\nb"')).toEqual([
      "Hi, you; there",
      'A 12" pan',
      "a\n=======\nb",
    ]);
  });

  test.each([
    [
      Buffer.from("name,input\na,b\nc,café", "latin1"),
      /^cases.csv: line 3: it is not UTF-8.*Windows-1252.*"CSV UTF-8"/,
    ],
    [Buffer.from("PK\x03\x04\x14\0", "latin1"), /workbook.*"CSV UTF-8"/],
    [Buffer.from("name,input", "utf16le"), /zero bytes/],
    ["version https://git-lfs.github.com/spec/v1\n", /Git LFS/],
    ["\n", /it is empty/],
    ["name,input\n,\n", /no row under its header/],
    ["name,question\na,Hi", /line 1: there is no column named input.*input = "\{\{question\}\}"/],
    ["name,input\na,Hi\nb,", /line 3: the row has no input/],
    ["name,input\na,Hi, you", /line 2: "you" is in no named column/],
    ['name,input\na,"Hi\nb,"Ho"\nc,Hu', /line 2: a quote in this row is not closed/],
    ['name,input\na,Hi\nb,"Ho', /line 3: a quote in this row is not closed/],
    ["name,input\na,Hi\n\na,Ho", /line 4: the name "a" is also that of line 2/],
    ["name,input\nMug,Hi\nmug,Ho", /line 3: .* only in letter case from that of line 2/],
    ["input\nHi\nHi", /line 3: the row has the same task as line 2/],
    ["name,input,input\na,Hi,Ho", /line 2: two columns set input/],
    ["lamp,Hi,x\nname,input,tags\nnut,Ho,y", /line 1 is above the header on line 2/],
    ["name,input\n<<<<<<< HEAD\na,Hi\n=======\na,Ho\n>>>>>>> b", /line 2: it has an unresolved git merge conflict/],
    ["name,input\na,#N/A", /line 2: the column "input" is #N\/A, the error of a formula/],
  ])("that is wrong says where and why: %#", (content, message) => {
    expect(() => read(content)).toThrow(message);
  });
});

describe("a column", () => {
  test.each([
    ["Tags", "a, b;c", { tags: ["a", "b", "c"] }],
    ["output contains", '["a", "b"]', { expected: { output_contains: ["a", "b"] } }],
    ["output contains", "[1]", { expected: { output_contains: "[1]" } }],
    ["Expected tool calls", "get, refund", { expected: { tool_calls: [{ tool: "get" }, { tool: "refund" }] } }],
    ["forbidden_calls", '{"tool": "a", "turn": 1}', { expected: { forbidden_calls: [{ tool: "a", turn: 1 }] } }],
    ["forbidden_tools", "delete_*", { expected: { forbidden_tools: ["delete_*"] } }],
    ["tool_calls", "[]", {}],
    ["judge", "It is polite.", { expected: { judge: { rubric: "It is polite." } } }],
    ["max_cost", "$0,05", { expected: { max_cost: 0.05 } }],
    ["in_order", "TRUE", { expected: { in_order: true } }],
    ["expected", '{"regex": "a+"}', { expected: { regex: "a+" } }],
    ["sample runs", "3", { sample_runs: 3 }],
    ["env.Order_Id", "007", { env: { Order_Id: "007" } }],
    ["User instructions", "Be angry.", { user: { instructions: "Be angry." } }],
    ["Notes", "#N/A", {}],
    ["# Expected", "anything", {}],
  ])("%s reads %s", (column, cell, settings) => {
    expect(withCell(column, cell)).toEqual({ input: "Hi", ...settings });
  });

  test.each([
    ["output_contians", "a", /line 1: the column "output_contians" is not known. Did you mean "output_contains"/],
    ["jugde", "a", /Did you mean "judge"/],
    ["Expected answer", "a", /would check nothing/],
    ["__expected", "contains: a", /does not say how to compare/],
    ["command", "ls", /a data file starts no program/],
    ["tool_calls", "[{'tool': 'a'}]", /line 2: .*straight double quotes/],
    ["tool_calls", '[{"tool": "a", "parms": {}}]', /line 2: expected.tool_calls\[0\] has the unknown key "parms"/],
    ["forbidden_tools", "bash curl", /no plain name of a tool/],
    ["hard_invariants", '{"max_repeats": 1}', /is not a setting/],
    ["max_latency_ms", "2,000", /may be a decimal one/],
    ["regex", "(", /expected.regex cannot be used/],
    ["turns", "Hi\nYes", /several lines/],
  ])("%s refuses %s", (column, cell, message) => {
    expect(() => withCell(column, cell)).toThrow(message);
  });

  test("that nothing reads is told once", () => {
    expect(read("id,input,Owner,Date\n7,Hi,Ann,today\n8,Ho,Bo,")).toMatchObject({
      names: ["7", "8"],
      warnings: [expect.stringMatching(/^cases.csv: nothing reads "Owner", "Date"/)],
    });
  });

  test("for each turn makes a conversation, which replaces the table's input", () => {
    const content = 'name,Turn 10,Turn 1,Turn 2,turns\na,c,a,b,\nb,,a,,\nc,,,,"[""x"", ""y""]"\nd,,,,';
    expect(read(content, { input: "Hi" }).settings).toEqual({
      a: { turns: ["a", "b", "c"] },
      b: { turns: ["a"] },
      c: { turns: ["x", "y"] },
      d: { input: "Hi" },
    });
  });
});

describe("a row's expectations", () => {
  const joined = (table, row) => read(jsonl({ name: "a", input: "Hi", ...row }), { expected: table }, JSONL).settings.a;

  test.each([
    [{ output_contains: "a" }, { output_contains: ["b"] }, { output_contains: ["a", "b"] }],
    [{ forbidden_tools: ["a"] }, { forbidden_tools: ["b"] }, { forbidden_tools: ["a", "b"] }],
    [{ tool_calls: [{ tool: "a" }] }, { tool_calls: [{ tool: "b" }, { tool: "a" }] }, undefined],
    [{ contains_any: ["a"] }, { contains_any: ["b"] }, { contains_any: ["a"], output_contains_any: ["b"] }],
    [
      { max_cost: 1, in_order: true },
      { max_cost: 2, in_order: false },
      { max_cost: 1, in_order: true },
    ],
    [{ judge: { rubric: "A.", min_score: 5 } }, { judge: "B." }, { judge: { rubric: "A.\nB.", min_score: 5 } }],
    [
      { steps: [{ name: "a" }] },
      { steps: [{ output_contains: "b" }] },
      {
        steps: [
          { step_index: 0, name: "a" },
          { step_index: 0, output_contains: "b" },
        ],
      },
    ],
  ])("join the table's: %j and %j", (table, row, both) => {
    expect(joined(table, row).expected).toEqual(both ?? row);
  });

  test("never replace one that cannot be joined", () => {
    expect(() => joined({ regex: "a" }, { regex: "b" })).toThrow(/line 1: the row and its scenario both have regex/);
  });
});

describe("a template", () => {
  const FILE = "Question,Order No,amount,input\nIs {{amount}} right?,O.1,20,Hi";

  test("is filled with the cell as text, also in a pattern", () => {
    const table = {
      input: { text: "{{input}}: {{ question }}" },
      env: { ORDER: "{{order_no}}" },
      expected: {
        regex: "^Order {{order no}}",
        tool_calls: [{ tool: "pay", params_contain: { sum: "{{amount | json}}", regex: "a {{order_no}}" } }],
      },
    };
    expect(Object.values(read(FILE, table).settings)).toEqual([
      {
        input: { text: "Hi: Is {{amount}} right?" },
        env: { ORDER: "O.1" },
        expected: {
          regex: "^Order O\\.1",
          tool_calls: [{ tool: "pay", params_contain: { sum: 20, regex: "a O.1" } }],
        },
      },
    ]);
  });

  test("leaves an expectation's column its meaning, unless it fills that expectation", () => {
    expect(withCell("contains", "a", { expected: { judge: { rubric: "Says {{contains}}." } } }).expected).toEqual({
      contains: "a",
      judge: { rubric: "Says a." },
    });
    expect(withCell("regex", "a", { expected: { regex: "^{{regex}}" } }).expected).toEqual({ regex: "^a" });
  });

  test.each([
    [{ input: "{{questoin}}" }, FILE, /line 1: .*\{\{questoin\}\}, which names no column. Did you mean "Question"/],
    [{ command: "run {{amount}}" }, FILE, /no cell is put into a command/],
    [{ expected: { contains: "No. {{no}}" } }, "input,no\nHi,1\nHo,", /line 3: .*this row has no value for it/],
    [{ input: { n: "{{no | json}}" } }, "no\n007", /line 2: \{\{no \| json\}\} needs JSON/],
  ])("that cannot be filled is refused: %j", (table, content, message) => {
    expect(() => read(content, table)).toThrow(message);
  });
});

describe("JSON rows", () => {
  const ROWS = [
    { name: 7, vars: { n: 2 }, tags: ["a"], expected: { max_cost: 0.5, regex: null }, contains: '["a"]' },
    { name: "talk", vars: { n: 3 }, turns: ["Hi"], user: { max_turns: 3 } },
  ];
  const TABLE = { input: { count: "{{vars.n}}" }, tags: ["all"], user: { instructions: "Want {{vars.n}}." } };

  test.each([
    [`\ufeff${jsonl(...ROWS).replace("\n", "\r\n\r\n")}`, [1, 3]],
    [`[\n${jsonl(...ROWS).replace("\n", ",\n")}\n]`, [2, 3]],
  ])("keep their types: %#", (content, lines) => {
    const { settings, ...rest } = read(content, TABLE, JSONL);
    expect(rest).toMatchObject({ lines, warnings: [] });
    expect(settings).toEqual({
      7: {
        input: { count: 2 },
        tags: ["all", "a"],
        user: { instructions: "Want 2." },
        expected: { max_cost: 0.5, contains: '["a"]' },
      },
      talk: { turns: ["Hi"], tags: ["all"], user: { instructions: "Want 3.", max_turns: 3 } },
    });
  });

  test.each([
    ['{"input": "a"}\n{"input": "b",}', /line 2, column 15: this is not valid JSON/],
    ['{"input": "a"}\n"b"', /line 2 is "b". Write an object/],
    ['{"input": "a"}\n{"input": "b", "assert": []}', /line 2: the column "assert" would check nothing/],
    ['{"input": "a", "expected": {"contians": "b"}}', /line 1: expected has the unknown key "contians"/],
    ['{"input": "a", "contains": 1.50}', /Put numbers in quotes/],
  ])("that are wrong say where: %#", (content, message) => {
    expect(() => read(content, {}, JSONL)).toThrow(message);
  });
});

describe("a row's name", () => {
  test("comes from its task alone, whatever its place, format, expectations or template", () => {
    // A change to these names would orphan users' baselines.
    const [mug, lamp] = read("input\nRefund the mug.\nRefund the lamp.").names;
    expect(mug).toBe("refund-the-mug-3f1d8bbf");
    expect(read("tags,Input,contains\na,Refund the lamp.,b\n,New,\n,Refund the\u00a0mug.,").names).toEqual([
      lamp,
      expect.any(String),
      mug,
    ]);
    expect(read(jsonl({ input: "Refund the mug." }), { input: "Please: {{input}}" }, JSONL).names).toEqual([mug]);
  });

  test("shows no address or number, and no word if prompts are hashed", () => {
    const content = "input\nMail ann@example.com card 4111 a/b";
    expect(read(content).names[0]).toMatch(/^mail-card-[\da-f]{8}$/);
    expect(read(content, {}, { hashesPrompts: true }).names[0]).toMatch(/^[\da-f]{8}$/);
  });

  test("that is given stays as it is, but for its spaces and its length", () => {
    const long = "ü".repeat(200);
    const { names } = read(`name,input\n"Broken\n mug",a\n${long}1,b\n${long}2,c`);
    expect(names[0]).toBe("Broken mug");
    expect([new Set(names).size, Buffer.byteLength(names[1]) <= 80]).toEqual([3, true]);
  });
});
