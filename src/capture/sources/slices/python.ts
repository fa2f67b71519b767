// Reads the names and scopes of Python.
import type { SyntaxNode } from "@lezer/common";
import { parser } from "@lezer/python";
import { ancestorsOf, childrenOf, isWrapperName, type Language, type Mention, nodesIn, textOf } from "./language.js";

const GROUP = /^(?:Tuple|Array|Parenthesized)Expression$/;

export const python: Language = {
  // The grammar lacks a `yield` with no value and a number such as `1.`, so text of the same length stands in.
  parse: (text) =>
    parser.parse(text.replace(/\byield(?=[ \t]*(?:[#)]|$))/gm, "_ield").replace(/\b(\d+)\.(?![\w.])/g, "1$1")),

  // Versions of Python report different lines of one statement, so the whole statement is looked at.
  nodesAt(top, text, line, isWrapping) {
    const start = top.resolveInner(line.from + textOf(line, text).search(/\S|$/), 1);
    const statement = [start, ...ancestorsOf(start)].find(({ parent }) => /^(?:Body|Script)$/.test(parent?.name ?? ""));
    if (!statement) return [];
    const isWrapper = (node: SyntaxNode): boolean =>
      node.name === "CallExpression" && isWrapperName(textOf(node.firstChild!, text), text);
    const calls = isWrapping && statement.name !== "DecoratedStatement" ? nodesIn(statement, isWrapper) : [];
    if (!calls.length) return [statement];
    return calls.map((call) => {
      const loop = ancestorsOf(call).findLast(({ name }) => /Comprehension|Lambda/.test(name));
      // In `tool("name")(function)`, the outer call holds the function.
      const whole = loop ?? (call.parent!.name === "CallExpression" ? call.parent! : call);
      return whole.parent!.name === "ArgList" && whole.nextSibling?.name === "for" ? statement : whole;
    });
  },

  // A framework's decorator above ours runs in a replay too, and often leads to the whole agent.
  partsOf(node, text) {
    if (node.name !== "DecoratedStatement" || !node.getChild("FunctionDefinition")) return [node];
    const parts = childrenOf(node).filter(({ name }) => name !== "Comment");
    const ours = parts.findLastIndex(
      (part) => part.name === "Decorator" && isWrapperName(textOf(part, text).slice(1).split(/[(#]/)[0]!, text),
    );
    return parts.slice(Math.max(0, ours));
  },

  roleOf(node) {
    if (node.name !== "VariableName") return undefined;
    const [parent, before, after] = [node.parent!.name, node.prevSibling?.name, node.nextSibling?.name];
    if (parent === "ImportStatement") return isImportedName(node) ? "declares" : undefined;
    if (parent === "Decorator") return before === "." ? undefined : "uses";
    if (parent === "ArgList" && after === "AssignOp" && node.nextSibling!.to - node.nextSibling!.from === 1)
      return undefined;
    if (parent === "ParamList") return before === "AssignOp" ? "uses" : "declares";
    const isDeclared = /^(?:def|class|as|type)$/.test(before ?? "") || parent === "CapturePattern" || isTarget(node);
    return isDeclared ? "declares" : "uses";
  },

  isAssigned: (node) =>
    isTarget(node) ||
    node.parent!.name === "DeleteStatement" ||
    (node.parent!.name === "UpdateStatement" && !node.prevSibling),

  isFunction,
  isScope: isFunction,

  visibleOutside(scope, mentions) {
    const isOwnName = ({ node }: Mention): boolean =>
      node.parent!.from === scope.from && /^(?:def|class)$/.test(node.prevSibling?.name ?? "");
    // A method cannot see the names of its class, so they hide nothing.
    if (scope.name === "ClassDefinition")
      return mentions.filter((one) => !one.declares || isOwnName(one) || isIn(one.node, scope, isFunction));
    if (!isFunction(scope)) return mentions;
    const hidden = new Set(mentions.flatMap((one) => (one.declares && !isOwnName(one) ? one.name : [])));
    for (const { name, node } of mentions) if (node.parent!.name === "ScopeStatement") hidden.delete(name);
    const body = scope.getChild("Body") ?? scope.lastChild!;
    // Defaults and annotations are worked out outside the function.
    return mentions.filter(
      (one) => !hidden.has(one.name) || isOwnName(one) || (!one.declares && one.node.to <= body.from),
    );
  },

  ownerOf(node) {
    const owner = ancestorsOf(node).find(({ name }) => name === "ClassDefinition");
    return owner?.parent?.name === "DecoratedStatement" ? owner.parent : owner;
  },

  importOf(name, text) {
    const statement = name.parent!;
    if (statement.name !== "ImportStatement") return undefined;
    const isPart = (node: SyntaxNode | null): node is SyntaxNode => /^(?:VariableName|\.|as)$/.test(node?.name ?? "");
    let [first, last] = [name, name];
    while (isPart(first.prevSibling)) first = first.prevSibling;
    while (isPart(last.nextSibling)) last = last.nextSibling;
    return `${text.slice(statement.from, statement.getChild("import")!.to)} ${text.slice(first.from, last.to)}`;
  },

  isBlindImport: (statement) => /\bimport\s+\*/.test(statement) && /^(?:from|try|if)\b/.test(statement),
  reflection: ["eval", "exec", "globals", "locals"],
};

function isFunction({ name }: SyntaxNode): boolean {
  return name === "FunctionDefinition" || name === "LambdaExpression";
}

function isIn(node: SyntaxNode, outer: SyntaxNode, isWanted: (node: SyntaxNode) => boolean): boolean {
  return ancestorsOf(node.parent!).some((one) => one.from > outer.from && isWanted(one));
}

/** `import a.b` declares `a`, and `import a.b as c` declares `c`. */
function isImportedName(node: SyntaxNode): boolean {
  if (node.from < node.parent!.getChild("import")!.to || node.prevSibling!.name === ".") return false;
  let next = node.nextSibling;
  while (next?.name === "." || next?.name === "VariableName") next = next.nextSibling;
  return next?.name !== "as";
}

function isTarget(node: SyntaxNode): boolean {
  const parent = node.parent!;
  if (GROUP.test(parent.name)) return isTarget(parent);
  if (parent.name === "ForStatement") return node.to <= parent.getChild("in")!.from;
  if (parent.name !== "AssignStatement" && parent.name !== "NamedExpression") return false;
  return node.to <= (parent.getChildren("AssignOp").at(-1)?.from ?? parent.to);
}
