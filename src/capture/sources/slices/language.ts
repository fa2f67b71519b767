// Says what the slicer must know of a language, and holds the ways of reading a syntax tree that languages share.
import type { SyntaxNode, Tree } from "@lezer/common";

export interface Language {
  parse(text: string, path: string): Tree;
  /** Gives the nodes that a place in a stack stands for. With `isWrapping`, the place is a call of the SDK. */
  nodesAt(top: SyntaxNode, text: string, line: Span, isWrapping: boolean): SyntaxNode[];
  /** Gives the parts of a node that a replay skips, which are usually all of it. */
  partsOf(node: SyntaxNode, text: string): SyntaxNode[];
  /** Says whether a node declares a name or uses one. Any other node gives nothing. */
  roleOf(node: SyntaxNode): "declares" | "uses" | undefined;
  /** Tells whether an expression is being assigned to or deleted. */
  isAssigned(node: SyntaxNode): boolean;
  isFunction(node: SyntaxNode): boolean;
  isScope(node: SyntaxNode): boolean;
  /** Takes the mentions within a node, and keeps those that refer to something outside it. */
  visibleOutside(node: SyntaxNode, mentions: Mention[], text: string): Mention[];
  /** Gives the class or object whose other members the node can reach. */
  ownerOf(node: SyntaxNode, text: string): SyntaxNode | undefined;
  /** If an import declares the name, this gives a statement that imports that name alone. */
  importOf(name: SyntaxNode, text: string): string | undefined;
  /** Tells whether a statement imports something without naming it, so that any code may depend on it. */
  isBlindImport(statement: string): boolean;
  /** Code that uses one of these names can reach anything in its file. */
  reflection: readonly string[];
}

export interface Span {
  from: number;
  to: number;
}

/** One place where a name is declared or used. */
export interface Mention {
  name: string;
  node: SyntaxNode;
  declares: boolean;
}

export function textOf({ from, to }: Span, text: string): string {
  return text.slice(from, to);
}

export function holds(outer: Span, inner: Span): boolean {
  return outer.from <= inner.from && inner.to <= outer.to;
}

export function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/** The nearest ancestor comes first. */
export function ancestorsOf(node: SyntaxNode): SyntaxNode[] {
  return node.parent ? [node.parent, ...ancestorsOf(node.parent)] : [];
}

export function nodesIn(node: SyntaxNode, isWanted: (node: SyntaxNode) => boolean): SyntaxNode[] {
  return [...(isWanted(node) ? [node] : []), ...childrenOf(node).flatMap((child) => nodesIn(child, isWanted))];
}

/** Tells whether a callee is `tool` or `step`, under that name or one that the file gives it. */
export function isWrapperName(callee: string, text: string): boolean {
  const aliases = [...text.matchAll(/\b(?:tool|step)(?:\s+as\s+|: *(?=[\w$]+[^\n]*\} *= ))([\w$]+)/g)];
  return ["tool", "step", ...aliases.map(([, alias]) => alias)].includes(callee.split(".").at(-1)!.trim());
}
