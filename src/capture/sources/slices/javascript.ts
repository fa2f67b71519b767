// Reads the names and scopes of JavaScript and TypeScript.
import type { SyntaxNode } from "@lezer/common";
import { parser } from "@lezer/javascript";
import { ancestorsOf, holds, isWrapperName, type Language, nodesIn, textOf } from "./language.js";

const FUNCTION = /^(?:Function(?:Declaration|Expression)|ArrowFunction|MethodDeclaration)$/;
const OTHER_SCOPE = /^(?:Block|ForStatement|CatchClause)$/;
const PATTERN = /^(?:ArrayPattern|ObjectPattern|PatternProperty)$/;

export const javascript: Language = {
  parse(text, path) {
    const dialects = [/\.[cm]?tsx?$/i.test(path) && "ts", !/\.[cm]?ts$/i.test(path) && "jsx"];
    return parser.configure({ dialect: dialects.filter(Boolean).join(" ") }).parse(text);
  },

  // Only the line is used, since a loader that strips types may keep the lines and still move the columns.
  nodesAt(top, text, line, isWrapping) {
    return nodesIn(top, (node) => {
      const list = /^(?:Call|New)Expression$/.test(node.name) && node.getChild("ArgList");
      if (!list || ![node.from, list.from].some((at) => holds(line, { from: at, to: at }))) return false;
      return !isWrapping || isWrapperName(textOf(node.firstChild!, text).replace(/<.*/s, ""), text);
    });
  },

  partsOf: (node) => [node],

  roleOf(node) {
    const { name, parent } = node;
    if (name === "VariableName" || name === "TypeName") return "uses";
    if (name === "VariableDefinition" || name === "TypeDefinition") return "declares";
    // In `{ order }`, the property's name is a variable's too.
    if (name === "PropertyDefinition" && parent!.name === "Property" && !node.nextSibling) return "uses";
    if (name !== "PropertyName" || parent!.name !== "PatternProperty" || node.nextSibling?.name === ":")
      return undefined;
    return isInAssignment(node) ? "uses" : "declares";
  },

  isAssigned(node) {
    const { name, firstChild } = node.parent!;
    if (name === "UnaryExpression") return firstChild!.name === "delete" || firstChild!.to - firstChild!.from === 2;
    return name === "PostfixExpression" || isInAssignment(node);
  },

  isFunction,
  isScope: (node) => isFunction(node) || OTHER_SCOPE.test(node.name),

  visibleOutside(scope, mentions) {
    if (!javascript.isScope(scope)) return mentions;
    const ownName = scope.name === "FunctionDeclaration" ? scope.getChild("VariableDefinition")?.from : undefined;
    const locals = mentions.filter(
      ({ node, declares }) => declares && node.from !== ownName && (isFunction(scope) || !isVar(node)),
    );
    const hidden = new Set(locals.map(({ name }) => name));
    return mentions.filter(({ name, node }) => node.from === ownName || !hidden.has(name));
  },

  ownerOf(node) {
    if (!nodesIn(node, ({ name }) => name === "this" || name === "super").length) return undefined;
    const ancestors = ancestorsOf(node);
    return ancestors.find(({ name }) => /^Class(?:Declaration|Expression)$/.test(name)) ?? ancestors.at(-2);
  },

  importOf(name, text) {
    const source = ancestorsOf(name)
      .find((node) => node.name === "ImportDeclaration")
      ?.getChild("String");
    if (!source) return undefined;
    const original = name.prevSibling?.name === "as" ? `${textOf(name.prevSibling.prevSibling!, text)} as ` : "";
    const binding = original + textOf(name, text);
    return `import ${name.parent!.name === "ImportGroup" ? `{ ${binding} }` : binding} from ${textOf(source, text)}`;
  },

  isBlindImport: (statement) => /^(?:import\s*["']|require\s*\(|(?:await\s+)?import\s*\()/.test(statement),
  reflection: ["eval"],
};

/** An object's method has no node of its own kind, and is known by its parameters. */
function isFunction(node: SyntaxNode): boolean {
  return FUNCTION.test(node.name) || (node.name === "Property" && node.getChild("ParamList") !== null);
}

function outsidePatterns(node: SyntaxNode): SyntaxNode {
  return PATTERN.test(node.parent!.name) ? outsidePatterns(node.parent!) : node;
}

function isInAssignment(node: SyntaxNode): boolean {
  const target = outsidePatterns(node);
  return target.parent!.name === "AssignmentExpression" && !target.prevSibling;
}

/** A `var` belongs to its function, and not to its block. */
function isVar(name: SyntaxNode): boolean {
  return outsidePatterns(name).parent!.getChild("var") !== null;
}
