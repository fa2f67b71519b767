import type { DecidedFinding } from "../findings/finding.js";
import type { MeasuredScenario } from "../findings/measured-scenario.js";
import type { BaselineTest } from "./baseline-test.js";
import type { Suspicion } from "./suspicions.js";

/** Holds what `decide` concluded about one scenario, and on what grounds. The report is built from it. */
export interface ScenarioDecision {
  scenario: MeasuredScenario;
  /** A difference blocks if a test confirms it or, where the runs are too few for a test, if it breaks a habit. */
  method: "test" | "habit";
  test: BaselineTest;
  suspicions: Suspicion[];
  findings: DecidedFinding[];
}
