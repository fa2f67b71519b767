import type { Json } from "../../../core/json.js";

/** A value under a column's name, as the file spells that name. An empty cell is "" or null. */
export type Cell = [header: string, value: Json];

export interface SheetRow {
  /** The line on which the row starts, counted from 1. */
  line: number;
  cells: Cell[];
}

/** The rows of a data file, before any column has a meaning. */
export interface Sheet {
  /** This maps each column's name to the line on which it is first spelt. */
  headers: Map<string, number>;
  rows: SheetRow[];
  /** This is true for JSON. In CSV every cell is text, and its column says how to read it. */
  isTyped: boolean;
}

export function isFilled(value: Json | undefined): boolean {
  return value !== undefined && value !== null && value !== "";
}
