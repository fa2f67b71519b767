// This is the library's entry. docs/library.md shows each name, so no release may remove one.
export type { Adapter } from "./adapters/adapter.js";
export {
  assertNoRegressions,
  check,
  compare,
  evaluate,
  evaluateSuite,
  loadConfig,
  loadRuns,
  parseTrace,
  renderReport,
} from "./api.js";
export type { Finding, Report, SuiteReport } from "./core/schemas/report.js";
export type { Settings } from "./core/schemas/settings.js";
export type { AgentTrace, TraceStep } from "./core/schemas/trace.js";
