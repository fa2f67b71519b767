// The command list of the extras. To remove one, delete its folder and its line here.
export * as analysis from "./analysis/declare.js";
export * as dashboard from "./dashboard/declare.js";
export * as mcpAudit from "./mcp-audit/declare.js";
export * as monitor from "./monitor/declare.js";
export * as packs from "./packs/declare.js";
export * as prompts from "./prompts/declare.js";
export * as publishing from "./publishing/declare.js";
