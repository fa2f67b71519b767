import type { Command } from "commander";
import type { Io } from "../io.js";

export type Declare = (program: Command, io: Io, finish: (exitCode: number) => void) => void;
