// Recognises, from an agent's stderr, the common reasons why it ends before its first model call.

const FIXES: [sign: RegExp, fix: (name: string) => string][] = [
  [
    /^ModuleNotFoundError: No module named '([\w.]{1,80})'/m,
    (name) =>
      `This Python lacks ${name}. Activate the agent's virtual environment, or install the package. The command may also name that environment's Python.`,
  ],
  [
    /\bCannot find package '([\w@./-]{1,80})'/,
    (name) => `Node cannot find ${name}. Install the agent's packages, as with "npm install".`,
  ],
  [
    /\bUnknown file extension "(\.[cm]?tsx?)"/,
    (ending) => `This Node cannot run a ${ending} file. Install tsx, and start the command with "npx tsx".`,
  ],
  [
    /: can't open file |^Error: Cannot find module |: (?:command )?not found\r?$|is not recognized as an internal/m,
    () => "Check the command's program and paths. A scenario starts in the folder of agentdiff.toml.",
  ],
  [
    /^(?=.*\b(?:[Mm]issing|not set|must be set|KeyError)\b).*?\b([A-Z][A-Z_]{0,40}_API_KEY)\b/m,
    (name) => `The agent lacks ${name}. Set it in the shell that runs agentdiff: a live run calls the real model.`,
  ],
];

/**
 * Returns the fix for a known problem. Pass only the last lines, since an agent may warn of the same things and go on.
 */
export function fixForStartFailure(lastLines: readonly string[]): string | undefined {
  const text = lastLines.join("\n");
  for (const [sign, fix] of FIXES) {
    const found = sign.exec(text);
    if (found) return fix(found[1] ?? "");
  }
  return undefined;
}
