// The command list of the extras. To remove one, delete its folder and its line here.
export { declareAnalysis } from "./analysis/declare.js";
export { declareDashboard } from "./dashboard/declare.js";
export { declareSecurity } from "./mcp-audit/declare.js";
export { declareMonitor } from "./monitor/declare.js";
export { declarePacks } from "./packs/declare.js";
export { declarePrompt } from "./prompts/declare.js";
export { declarePublishing } from "./publishing/declare.js";
