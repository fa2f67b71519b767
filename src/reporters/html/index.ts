// The entry of dist/pages.cjs. Code outside this folder imports only the *-page.ts files, and each is listed here.

export * from "./dashboard/comparison-page.js";
export * from "./dashboard/message-page.js";
export * from "./dashboard/overview-page.js";
export * from "./dashboard/run-page.js";
export * from "./dashboard/runs-page.js";
export * from "./flame-page.js";
export * from "./report-page.js";
