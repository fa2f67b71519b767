import { Argument } from "commander";
import { addCommand } from "../help.js";
import type { Declare } from "./declare.js";

const SHELLS = ["bash", "zsh", "fish"] as const;
export type Shell = (typeof SHELLS)[number];

const INSTALLING = `
To install it, add the line for your shell:
  ~/.bashrc                   eval "$(agentdiff completion bash)"
  ~/.zshrc, after compinit    eval "$(agentdiff completion zsh)"
  ~/.config/fish/config.fish  agentdiff completion fish | source`;

export const declareCompletion: Declare = (program, io, finish) => {
  const shellArgument = (): Argument => new Argument("<shell>", "the shell that will load it").choices(SHELLS);

  addCommand(program, "completion", "setUp", 6)
    .description("print the script that makes Tab complete in a shell")
    .addArgument(shellArgument())
    .addHelpText("after", INSTALLING)
    .action(async (shell) => finish(await (await import("../completion/scripts.js")).printScript(shell, io)));

  // What the scripts call at each Tab.
  program
    .command("__complete", { hidden: true })
    .addArgument(shellArgument())
    .argument("[word...]")
    .action(async (shell, words) =>
      finish(await (await import("../completion/answer.js")).answer(program, shell, words, io)),
    );
};
