// The scripts know no command or flag: they ask `agentdiff __complete`, so an installed one does not go stale. None of
// them evaluates what was typed or what comes back. answer.ts describes the lines that they read. No library is used,
// since those tried fail test/tools/shells.test.ts: in bash, @bomb.sh/tab runs a `$(...)` that is in a scenario's name,
// and both it and @pnpm/tabtab mishandle names with spaces, quotes or colons.
import { EXIT, type Io, print } from "../io.js";

export type Shell = "bash" | "zsh" | "fish";

// Bash 3.2 has no mapfile or compopt. There, -o default stays on, and offers files whenever nothing else fits.
const BASH = `# Completion for agentdiff. In ~/.bashrc: eval "$(agentdiff completion bash)"
_agentdiff() {
  local kind line
  COMPREPLY=()
  {
    IFS= read -r kind
    while IFS= read -r line; do COMPREPLY[\${#COMPREPLY[@]}]=$line; done
  } <<< "$(command agentdiff __complete bash -- "\${COMP_LINE:0:$COMP_POINT}" "$2" 2>/dev/null)"
  type compopt >/dev/null 2>&1 || return 0
  case $kind in
    words) compopt +o default ;;
    folders) compopt +o default -o dirnames ;;
  esac
  case \${COMPREPLY[0]-} in
    */) compopt -o nospace ;;
  esac
  return 0
}
complete -o default -F _agentdiff agentdiff
`;

const ZSH = `#compdef agentdiff
# Completion for agentdiff. In ~/.zshrc, after compinit: eval "$(agentdiff completion zsh)"
_agentdiff() {
  local -a lines whole unfinished
  local typed=$PREFIX
  # Inside an open quote, zsh has taken the quoting off already.
  [[ $compstate[quote] == \\' ]] || typed=\${(Q)typed}
  lines=("\${(@f)$(command agentdiff __complete zsh -- "\${(@Q)words[2,CURRENT-1]}" "$typed" 2>/dev/null)}")
  [[ -n $lines[2] ]] && compset -P "\${(b)lines[2]}"
  case $lines[1] in
    words)
      whole=("\${(@)lines[3,-1]}")
      unfinished=(\${(M)whole:#[^:]#/})
      whole=(\${whole:|unfinished})
      _describe agentdiff whole -- unfinished -S ''
      ;;
    folders) _files -/ ;;
    *) _files ;;
  esac
}
if [[ $funcstack[1] == _agentdiff ]]; then
  _agentdiff "$@"
else
  compdef _agentdiff agentdiff
fi
`;

// Fish runs a condition once for each Tab, however many rules have it, so the CLI starts only once.
const FISH = `# Completion for agentdiff. In ~/.config/fish/config.fish: agentdiff completion fish | source
function __agentdiff_ask
    set -g __agentdiff_answer files
    command -q agentdiff; or return 0
    set -l words (commandline -opc)
    set -e words[1]
    set -l typed (commandline -ct | string unescape)
    set -g __agentdiff_answer (command agentdiff __complete fish -- $words "$typed" 2>/dev/null)
    return 0
end

function __agentdiff_wants
    test "$__agentdiff_answer[1]" = $argv[1]
end

function __agentdiff_folders
    set -l parts (string match -r -- '^(--[^=]+=|)(.*)' (commandline -ct) '')
    for folder in (__fish_complete_directories "$parts[3]")
        printf '%s%s\\n' "$parts[2]" $folder
    end
end

complete -c agentdiff -e
complete -c agentdiff -f
complete -c agentdiff -n __agentdiff_ask -n '__agentdiff_wants words' -a '(string join \\n -- $__agentdiff_answer[2..-1])'
complete -c agentdiff -n __agentdiff_ask -n '__agentdiff_wants folders' -a '(__agentdiff_folders)'
complete -c agentdiff -n __agentdiff_ask -n '__agentdiff_wants files' -F
`;

export async function printScript(shell: Shell, io: Io): Promise<number> {
  await print(io, [{ bash: BASH, zsh: ZSH, fish: FISH }[shell]]);
  return EXIT.pass;
}
