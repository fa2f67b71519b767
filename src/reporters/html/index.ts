// The entry of dist/pages.cjs. Code outside this folder imports only the *-page.ts files, and each is listed here.
export * from "./flame-page.js";
export * from "./report-page.js";
