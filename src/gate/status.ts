import type { Report, SuiteReport } from "../model/report.js";

export function isBlocked({ passed, status }: Report | SuiteReport, failOnInconclusive: boolean): boolean {
  return !passed || (status === "inconclusive" && failOnInconclusive);
}
