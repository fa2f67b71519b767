// This module walks a shell script to find its commands, and follows its folders, variables and pipes.
import { type Command as CommandNode, forEachChild, parse, type Redirection, type SyntaxNode } from "unbash";
import { wordSet } from "../verbs.js";
import { Arguments, type Command, programOf } from "./command.js";
import { destroys, type Effect, runs, withFileAction } from "./effect.js";
import { foldersMade, pathsFound } from "./files.js";
import { afterCd, HOME, type Place, samplesOf, UNKNOWN, writes } from "./places.js";
import { effectsOf, isKnownProgram, readsCodeFromStdin } from "./programs.js";
import { withTargets } from "./targets.js";
import { isShell, unwrap } from "./wrappers.js";

/** If `sh -c`, `eval` and other wrappers nest deeper than this, the script is only skimmed (see `Shell.skim`). */
const MAX_DEPTH = 12;
/** A variable's value is cut here, since `a=$a$a` doubles it each time. */
const LONGEST_VALUE = 1024;
/** A skimmed command is taken to have at most this many words. */
const SKIMMED_WORDS = 24;
/** Loops, variables and `eval` can multiply a script. One that grows to this many times its length is only skimmed. */
const MAX_GROWTH = 64;
/** The parser's time grows faster than the number of parentheses that are open at once. */
const MAX_OPEN = 200;
const DOWNLOADERS = wordSet("curl wget iwr irm invoke-webrequest invoke-restmethod");
/** This marker stands for text that was downloaded. */
const DOWNLOAD = `${UNKNOWN}download`;

/** This is what a command prints, as far as the script shows: the text itself, or sample paths like those in it. */
type Output = string | undefined;

export class Shell {
  readonly effects: Effect[] = [];
  private readonly variables = new Map<string, string>();
  private readonly functions = new Set<string>();
  private previous: Place;
  private depth = 0;
  /** This many more characters may be read before the script counts as having grown too much. */
  private budget = 0;
  private syntaxErrors = 0;

  constructor(public place: Place) {
    this.previous = place;
  }

  /** Reads a script, or a program with its arguments. */
  run(command: string | readonly string[]): void {
    const source = typeof command === "string" ? command : command.join(" ");
    this.budget = MAX_GROWTH * (source.length + LONGEST_VALUE);
    this.depth = 0;
    try {
      this.enter(typeof command === "string" ? command.replaceAll("\r\n", "\n") : command, undefined);
    } catch {
      // The script nests or grows too far, or the parser gave up on it.
      this.skim(source);
    }
  }

  private enter(command: string | readonly string[], stdin: Output): Output {
    if (++this.depth > MAX_DEPTH) throw new RangeError("The script nests too deeply.");
    this.spend(command.length);
    const output = typeof command === "string" ? this.script(command, stdin) : this.start(command, stdin);
    this.depth--;
    return output;
  }

  private spend(characters: number): void {
    this.budget -= characters;
    if (this.budget < 0) throw new RangeError("The script grows too much.");
  }

  private add(effects: readonly Effect[]): void {
    for (const effect of effects) this.effects.push(effect);
  }

  private script(source: string, stdin: Output): Output {
    if (source.startsWith(DOWNLOAD)) {
      this.add(destroys("curl | sh"));
      return undefined;
    }
    if (opensTooMany(source)) throw new RangeError("The script nests too deeply.");
    const before = this.syntaxErrors;
    const output = this.visit(parse(source), stdin);
    if (this.syntaxErrors > before) this.skim(source);
    this.syntaxErrors = before;
    return output;
  }

  /** Looks for destructive commands in text that could not be parsed, where an open quote may have hidden one. */
  private skim(source: string): void {
    this.add(runs("a command that could not be read"));
    if (/\b(?:curl|wget)\b[^|\n]{0,500}\| {0,9}(?:sudo )?(?:ba|z)?sh\b/.test(source)) this.add(destroys("curl | sh"));
    for (const piece of source.split(/[;&|\n(){}`]/)) {
      const words = piece.split(/[\s"']+/).filter(Boolean);
      words.forEach((word, i) => {
        const program = programOf(word);
        if (i && !isKnownProgram(program)) return;
        const effects = effectsOf({ program, args: words.slice(i + 1, i + SKIMMED_WORDS), place: this.place });
        this.add(effects.filter(({ kind }) => kind === "destroys"));
      });
    }
  }

  private visit(node: SyntaxNode, stdin: Output): Output {
    switch (node.type) {
      case "Command":
        return this.command(node, stdin);
      case "Pipeline":
        return node.commands.reduce((input, command) => this.visit(command, input), stdin);
      case "Redirected":
        return this.visit(node.command, this.redirect(node.redirects) ?? stdin);
      case "Subshell":
        return this.inSubshell(() => this.visit(node.body, stdin));
      case "Word":
        this.expand(node);
        return undefined;
      case "For": {
        const words = node.wordlist?.flatMap((word) => this.expand(word).split("\n")) ?? [UNKNOWN];
        for (const word of samplesOf(this.place, words)) {
          this.spend(node.end - node.pos);
          this.variables.set(node.name.value, word.slice(0, LONGEST_VALUE));
          this.visit(node.body, stdin);
        }
        return undefined;
      }
      case "Function":
        this.functions.add(node.name.value);
        return this.inSubshell(() => this.visit(node.body, undefined));
      default: {
        if (node.type === "Script") this.syntaxErrors += node.errors?.length ?? 0;
        let output: Output;
        forEachChild(node, (child) => {
          output = this.visit(child, stdin);
        });
        return output;
      }
    }
  }

  /** Calls `read` as if in another process, so that a `cd` in it does not change this shell's folder. */
  private inSubshell(read: () => Output): Output {
    const { place } = this;
    const output = read();
    this.place = place;
    return output;
  }

  private command(node: CommandNode, piped: Output): Output {
    for (const item of node.prefix) if (item.type === "Assignment") this.expand(item);
    const words = (node.name ? [node.name, ...node.args] : []).flatMap((word) => {
      const text = this.expand(word);
      // The shell splits what an unquoted variable holds, as in `$PYTEST tests`.
      return /^\$\{?\w+\}?$/.test(word.text) ? text.split(" ") : [text];
    });
    const stdin = this.redirect(node.redirects) ?? piped;
    return words.length ? this.start(words, stdin) : undefined;
  }

  /** Records the files that the redirections write, and returns the text that they give as standard input. */
  private redirect(redirects: readonly Redirection[]): Output {
    let stdin: Output;
    for (const redirect of redirects) {
      if (redirect.type === "HereDoc") {
        stdin = this.expand(redirect.body);
        continue;
      }
      const target = redirect.target ? this.expand(redirect.target) : "";
      const isDescriptor = redirect.operator === ">&" && /^(?:\d+|-)$/.test(target);
      if (redirect.type === "HereString" || target === DOWNLOAD) stdin = target;
      else if (/^\/dev\/(?:sd|hd|vd|xvd|nvme|disk)/.test(target) && redirect.operator.includes(">"))
        this.add(destroys("a command that overwrites a disk"));
      else if (redirect.operator.includes(">") && !isDescriptor)
        this.add(withFileAction(redirect.operator.includes(">>") ? undefined : "made", writes(this.place, target)));
    }
    return stdin;
  }

  /** Returns a word's text with its variables filled in, and records the effects of any command inside it. */
  private expand(node: SyntaxNode): string {
    switch (node.type) {
      case "Word":
      case "HereDocBody":
      case "DoubleQuoted":
      case "LocaleString":
        return node.parts?.map((part) => this.expand(part)).join("") ?? ("value" in node ? node.value : node.text);
      case "Literal":
      case "SingleQuoted":
      case "AnsiCQuoted":
      case "Glob":
        return node.value;
      case "BraceExpansion":
        return node.text;
      case "SimpleExpansion":
        return this.variable(node.text.slice(1));
      case "ParameterExpansion": {
        const fallback = node.operation?.type === "Default" ? this.expand(node.operation.operand) : "";
        const value = this.variable(node.parameter);
        return value === UNKNOWN ? fallback || value : value;
      }
      case "CommandExpansion":
      case "ProcessSubstitution": {
        this.spend(node.text.length);
        const { script } = node;
        const output = script && this.inSubshell(() => this.visit(script, undefined));
        return node.text[0] === ">" ? "/dev/fd" : (output?.trimEnd() ?? UNKNOWN);
      }
      case "Assignment": {
        const value = this.expand(node.value);
        this.variables.set(node.name, value.slice(0, LONGEST_VALUE));
        return `${node.name}=${value}`;
      }
      default:
        this.visit(node, undefined);
        return UNKNOWN;
    }
  }

  private variable(name: string): string {
    const value = name === "PWD" ? this.here() : this.variables.get(name);
    this.spend(value?.length ?? 0);
    if (value !== undefined) return value;
    if (name === "HOME") return HOME;
    // An earlier call may have set the variable, so its name is the only evidence of its value.
    return /(?:^|_)te?mp(?:dir|file|_|$)/i.test(name) ? `/tmp/${name}` : UNKNOWN;
  }

  private here(): string {
    return this.place.cwd[0] === "/" ? this.place.cwd : ".";
  }

  private start(words: readonly string[], stdin: Output): Output {
    const command: Command = { program: programOf(words[0] ?? ""), args: words.slice(1), place: this.place, stdin };
    const { program, args } = command;
    this.spend(stdin?.length ?? 0);
    // A function's body was read where it was defined.
    if (this.functions.has(program) && !isKnownProgram(program)) return undefined;
    if (/^(?:cd|pushd|popd|set-location)$/.test(program)) {
      const folder = args.find((arg) => !/^-./.test(arg)) ?? (program === "cd" ? HOME : "-");
      [this.previous, this.place] = [this.place, folder === "-" ? this.previous : afterCd(this.place, folder)];
      return undefined;
    }
    if (program === "read") {
      const [line = UNKNOWN] = samplesOf(this.place, stdin?.split("\n") ?? []);
      this.variables.set(args.at(-1) ?? "", line.slice(0, LONGEST_VALUE));
    }
    const isRunAsCode = isShell(program) ? args.includes(DOWNLOAD) : stdin === DOWNLOAD && readsCodeFromStdin(command);
    if (isRunAsCode) {
      this.add(destroys("curl | sh"));
      return undefined;
    }
    for (const folder of foldersMade(command)) this.place.made?.add(afterCd(this.place, folder).cwd);
    const inner = unwrap(command);
    if (!inner?.isTransparent) this.add(effectsOf(command, words[0]).map((effect) => withTargets(effect, command)));
    let output: Output;
    for (const wrapped of inner?.commands ?? [])
      output = this.inSubshell(() => {
        if (inner?.cwd) this.place = afterCd(this.place, inner.cwd);
        return this.enter(wrapped, inner?.takesStdin ? undefined : stdin);
      });
    return inner?.isTransparent ? output : this.outputOf(command);
  }

  private outputOf(command: Command): Output {
    const { program, args, stdin } = command;
    if (DOWNLOADERS.has(program)) return DOWNLOAD;
    if (program === "pwd" || (program === "git" && args.includes("--show-toplevel"))) return this.here();
    if (program === "mktemp") return "/tmp/mktemp";
    if (program === "echo" || program === "printf")
      return new Arguments(args, "", true).rest.join(" ").replaceAll("\\n", "\n");
    // These pass on what they read, or some of its lines.
    const isFilter = /^(?:tee|sort|uniq|head|tail|grep)$/.test(program) || (program === "cat" && !args.length);
    return isFilter && stdin !== undefined ? stdin : pathsFound(command).join("\n") || undefined;
  }
}

function opensTooMany(source: string): boolean {
  let open = 0;
  for (let i = 0; i < source.length && open <= MAX_OPEN; i++) {
    if (source[i] === "(") open++;
    else if (source[i] === ")" && open) open--;
  }
  return open > MAX_OPEN;
}
