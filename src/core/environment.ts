/** The variables of a process, or those of an env file. */
export type Environment = Record<string, string | undefined>;
