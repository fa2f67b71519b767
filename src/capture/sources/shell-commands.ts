// Lists the commands in a shell script that starts a server.
import { resolve } from "node:path";
import { forEachChild, parse, type SyntaxNode } from "unbash";

export interface ShellCommand {
  /** The words begin with the variables that the command sets, as in `PYTHONPATH=src`. */
  words: string[];
  cwd: string;
}

/**
 * A variable that the script does not set, or the output of a command, is taken to be `home`. In a path, it is nearly
 * always the script's own folder, as in `$(dirname "$0")/server.py`.
 */
export function commandsIn(script: string, start: string, home: string, args: readonly string[]): ShellCommand[] {
  const commands: ShellCommand[] = [];
  const variables = new Map<string, string>();
  let cwd = start;
  const expand = (node: SyntaxNode): string => {
    if (node.type === "Assignment") {
      variables.set(node.name, expand(node.value));
      return `${node.name}=${variables.get(node.name)}`;
    }
    if (node.type === "SimpleExpansion") return variable(node.text.slice(1));
    if (node.type === "ParameterExpansion")
      return node.operation?.type === "Default" && !variables.has(node.parameter)
        ? expand(node.operation.operand)
        : variable(node.parameter);
    if ("parts" in node && node.parts) return node.parts.map(expand).join("");
    return "value" in node && typeof node.value === "string" ? node.value : home;
  };
  const variable = (name: string): string =>
    variables.get(name) ?? args[Number(name) - 1] ?? (name === "PWD" ? cwd : home);
  const visit = (node: SyntaxNode): void => {
    if (node.type !== "Command") return void forEachChild(node, visit);
    const assignments = node.prefix.flatMap((item) => (item.type === "Assignment" ? expand(item) : []));
    const words = (node.name ? [node.name, ...node.args] : []).flatMap((word) =>
      /^"?\$[@*]"?$/.test(word.text) ? args : expand(word),
    );
    if (words[0] === "cd") cwd = resolve(cwd, words.at(-1)!);
    else commands.push({ words: [...assignments, ...words.slice(words[0] === "export" ? 1 : 0)], cwd });
  };
  visit(parse(script));
  return commands;
}
