export interface RenderOptions {
  /** Adds an explanation of the culprit step, and every rule that was applied. */
  explain?: boolean;
  /** Adds the aligned steps. */
  tree?: boolean;
  /** Shows every finding, cause and scenario, in place of those that fit one screen. */
  full?: boolean;
  /** Turns on colour in the terminal report. It is off by default. */
  color?: boolean;
  /** Sets the terminal report's width. The default is 80. */
  columns?: number;
}

export interface NextStep {
  purpose: string;
  command: string[];
}

/** These options are set only by the CLI. */
export interface CommandRenderOptions extends RenderOptions {
  next?: NextStep;
  /** This names the scenario, for a report that is not a suite's. */
  name?: string;
  failOnInconclusive?: boolean;
}
