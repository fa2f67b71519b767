import type { Report } from "../../core/schemas/report.js";

export function isBlocked({ passed, status }: Pick<Report, "passed" | "status">, failOnInconclusive: boolean): boolean {
  return !passed || (status === "inconclusive" && failOnInconclusive);
}
