// Finds the code in a file that a wrapped function depends on, so that an edit elsewhere in the file does not count.
// It goes by names alone, and takes too much where it cannot tell.
import type { SyntaxNode } from "@lezer/common";
import { ensure, groupBy } from "../../../core/collections.js";
import { digestOf } from "../../../core/digest.js";
import { isPython } from "../project-files.js";
import { javascript } from "./javascript.js";
import { ancestorsOf, childrenOf, holds, type Language, type Mention, nodesIn, textOf } from "./language.js";
import { python } from "./python.js";

const CHANGING_METHOD =
  /\.(?:set|add|push|append|update|extend|insert|setdefault|delete|discard|pop|clear|remove|shift|unshift|splice|sort|register|configure)$/;
const PART = /(?:Statement|Definition|StatementGroup|(?:Call|New|Comprehension|Lambda)Expression)$/;
/** A part is named by its digest, which outlasts edits elsewhere and need only differ within the file. */
const PART_DIGEST_LENGTH = 8;

/** A mention, with the statement or the list of parameters that holds it in its scope. */
interface ScopeMention extends Mention {
  unit: SyntaxNode;
}

export interface Slice {
  text: string;
  /** This is true if the code uses what its callers passed in, such as a factory's parameters. */
  needsCaller: boolean;
}

/** Tells whether an import statement names the project's own code. */
export type IsLocalImport = (statement: string) => boolean;

export class Slicer {
  private readonly language: Language;
  private readonly top: SyntaxNode;
  private readonly isReadable: boolean;
  private readonly scopes = new Map<string, Map<string, ScopeMention[]>>();
  private readonly parts: Map<string, SyntaxNode[]>;

  constructor(
    path: string,
    readonly text: string,
  ) {
    this.language = isPython(path) ? python : javascript;
    this.top = this.language.parse(text, path).topNode;
    this.isReadable = !nodesIn(this.top, ({ type }) => type.isError).length;
    const parts = this.isReadable ? nodesIn(this.top, ({ name }) => PART.test(name)) : [];
    this.parts = groupBy(parts, (node) => this.nameOf(node));
  }

  /** Names the parts of the file that a line of a stack stands for. It gives none if it cannot tell. */
  partsAt(line: number, isWrapping: boolean): string[] {
    const lines = this.text.split("\n", line);
    if (!this.isReadable || lines.length < line) return [];
    const to = lines.join("\n").length;
    const span = { from: to - lines.at(-1)!.length, to };
    const nodes = this.language.nodesAt(this.top, this.text, span, isWrapping);
    return nodes.every(({ name }) => PART.test(name)) ? nodes.map((node) => this.nameOf(node)) : [];
  }

  /** Gives the named parts with all that they use, or nothing if the whole file must count. */
  slice(parts: readonly string[], isLocal: IsLocalImport): Slice | undefined {
    if (!this.isReadable) return undefined;
    const { language, text } = this;
    const roots = parts.flatMap((part) => this.parts.get(part) ?? []);
    const taken = new Map<string, SyntaxNode>();
    const imports = new Set<string>();
    const take = (node: SyntaxNode): unknown => ensure(taken, keyOf(node), () => node);
    const takeCallers = (unit: SyntaxNode): void => this.callsOf(unit).forEach(take);
    let needsCaller = false;

    for (const root of roots) {
      take(root);
      const owner = language.ownerOf(root, text);
      if (!owner) continue;
      // What an object holds is mostly given to its constructor.
      take(owner);
      takeCallers(owner);
      needsCaller = true;
    }
    childrenOf(this.top)
      .filter((statement) => language.isBlindImport(textOf(statement, text)))
      .forEach(take);

    for (const node of taken.values()) {
      const used = this.mentionsIn(node).flatMap(({ name, declares }) => (declares ? [] : name));
      for (const name of new Set(used)) {
        if (language.reflection.includes(name)) return undefined;
        const mentions = this.scopesAround(node).flatMap((scope) => this.mentionsBy(scope).get(name) ?? []);
        const imported = mentions.map((one) => (one.declares ? language.importOf(one.node, text) : undefined));
        const isLibrary = imported.some(Boolean) && !imported.some((statement) => statement && isLocal(statement));
        for (const [i, mention] of mentions.entries()) {
          const { unit } = mention;
          if (imported[i] && /^Import/.test(unit.name)) imports.add(imported[i]);
          else if (mention.declares || this.mayChange(mention, isLibrary)) {
            const isParameter = unit.name === "ParamList";
            // A callback gets its arguments from the call that it is passed to.
            take(isParameter && unit.parent!.parent!.name === "ArgList" ? unit.parent!.parent!.parent! : unit);
            if (isParameter) needsCaller ||= roots.some((root) => holds(unit.parent!, root));
            else if (this.isInFunction(mention)) takeCallers(unit);
          }
        }
      }
    }
    const inOrder = [...taken.values()].sort((a, b) => a.from - b.from || a.to - b.to);
    return { text: [...[...imports].sort(), ...inOrder.map((node) => this.sourceOf(node))].join("\n"), needsCaller };
  }

  private sourceOf(node: SyntaxNode): string {
    return this.language
      .partsOf(node, this.text)
      .map((part) => textOf(part, this.text).trimEnd())
      .join("\n");
  }

  private nameOf(node: SyntaxNode): string {
    return digestOf(this.sourceOf(node), PART_DIGEST_LENGTH);
  }

  /** Lists the mentions in a node of names that are not its own. */
  private mentionsIn(node: SyntaxNode): Mention[] {
    const { language, text } = this;
    const role = language.roleOf(node);
    if (role) return [{ name: textOf(node, text), node, declares: role === "declares" }];
    const parts = node.name === "DecoratedStatement" ? language.partsOf(node, text) : [node];
    const inner = (parts[0] === node ? childrenOf(node) : parts).flatMap((child) => this.mentionsIn(child));
    return language.visibleOutside(node, inner, text);
  }

  private scopesAround(node: SyntaxNode): SyntaxNode[] {
    return ancestorsOf(node).filter((one) => !one.parent || this.language.isScope(one));
  }

  private mentionsBy(scope: SyntaxNode): Map<string, ScopeMention[]> {
    return ensure(this.scopes, keyOf(scope), () => {
      const units = childrenOf(scope).flatMap((child) => (child.name === "Body" ? childrenOf(child) : child));
      const mentions = units.flatMap((unit) => this.mentionsIn(unit).map((mention) => ({ ...mention, unit })));
      return groupBy(mentions, ({ name }) => name);
    });
  }

  /** Tells whether a use may change the value: by assigning to it or into it, or by a call that may set it up. */
  private mayChange(mention: ScopeMention, isLibrary: boolean): boolean {
    const target = withMembers(mention.node);
    if (this.language.isAssigned(target)) return true;
    // A call such as `asyncio.run(main())` would bring in the whole agent.
    if (isLibrary) return false;
    const parent = target.parent!;
    const isMethod = parent.name === "CallExpression" && target !== mention.node;
    if (isMethod && CHANGING_METHOD.test(textOf(target, this.text))) return true;
    if (this.isInFunction(mention)) return false;
    if (parent.name === "Decorator") return mention.node.nextSibling?.name === ".";
    const call = isMethod ? parent : parent.name === "ArgList" ? parent.parent! : undefined;
    return call !== undefined && isStatement(call);
  }

  private isInFunction({ node, unit }: ScopeMention): boolean {
    const isOwnName = /^(?:def|function|Star)$/.test(node.prevSibling?.name ?? "");
    return ancestorsOf(isOwnName ? node.parent! : node).some(
      (one) => holds(unit, one) && this.language.isFunction(one),
    );
  }

  /** Finds where the function or class that a statement declares is called, or used as a decorator. */
  private callsOf(unit: SyntaxNode): SyntaxNode[] {
    const names = this.mentionsIn(unit).flatMap(({ name, declares }) => (declares ? name : []));
    const mentions = names.flatMap((name) => this.mentionsBy(this.scopesAround(unit)[0]!).get(name) ?? []);
    return mentions.flatMap(({ node, declares }) => {
      const parent = withMembers(node).parent!;
      if (parent.name === "Decorator") return parent.parent!;
      return !declares && /^(?:Call|New)Expression$/.test(parent.name) ? parent : [];
    });
  }
}

function keyOf({ name, from, to }: SyntaxNode): string {
  return `${name} ${from} ${to}`;
}

/** Widens `rates` to `rates.usd[0]`, if that is how it is used. */
function withMembers(node: SyntaxNode): SyntaxNode {
  return node.parent!.name === "MemberExpression" && !node.prevSibling ? withMembers(node.parent!) : node;
}

/** Tells whether a call's result is thrown away, so that it is made for its effect. */
function isStatement(call: SyntaxNode): boolean {
  const parent = call.parent!;
  return (
    parent.name === "ExpressionStatement" ||
    (/^(?:Await|Member|Call)Expression$/.test(parent.name) && isStatement(parent))
  );
}
