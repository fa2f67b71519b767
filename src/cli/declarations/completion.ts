import { Argument } from "commander";
import type { Shell } from "../completion/scripts.js";
import { addCommand } from "../help.js";
import type { Declare } from "./declare.js";

const SHELLS: Shell[] = ["bash", "zsh", "fish"];

const INSTALL_HELP = `
To install it, add the line for your shell:
  ~/.bashrc                   eval "$(agentdiff completion bash)"
  ~/.zshrc, after compinit    eval "$(agentdiff completion zsh)"
  ~/.config/fish/config.fish  agentdiff completion fish | source`;

export const declareCompletion: Declare = (program, io, finish) => {
  const shellArgument = (): Argument => new Argument("<shell>", "the shell that will load it").choices(SHELLS);

  addCommand(program, "completion", "setUp", 6)
    .description("print the script that makes Tab complete in a shell")
    .addArgument(shellArgument())
    .addHelpText("after", INSTALL_HELP)
    .action(async (shell) => finish(await (await import("../completion/scripts.js")).printScript(shell, io)));

  // The scripts call this command at each Tab.
  program
    .command("__complete", { hidden: true })
    .addArgument(shellArgument())
    .argument("[word...]")
    .action(async (shell, words) =>
      finish(await (await import("../completion/answer.js")).printAnswer(program, shell, words, io)),
    );
};
