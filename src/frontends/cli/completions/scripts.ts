// Each script asks `paddock completions answer`, so it stays right when an update changes the commands.
// The answer's first line is `words`, `files`, `folders` or `programs`. Each further one is a word, a tab and its meaning.

const BASH = `_paddock() {
  local kind line current=$2
  [[ $current == = ]] && current=
  COMPREPLY=()
  {
    read -r kind
    while IFS= read -r line; do
      line=\${line%%$'\\t'*}
      COMPREPLY+=("\${line#--*=}")
    done
  } < <(
    # Bash cuts words at = and :, so they are taken from the line itself.
    read -a words <<<"\${COMP_LINE:0:COMP_POINT}."
    last=$((\${#words[@]} - 1))
    words[last]=\${words[last]%.}
    command paddock completions answer -- "\${words[@]:1}" 2>/dev/null
  )
  case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    programs) while IFS= read -r line; do COMPREPLY+=("$line"); done < <(compgen -c -- "$current") ;;
  esac
}
complete -F _paddock paddock
`;

const ZSH = `#compdef paddock
_paddock() {
  local -a lines described
  local line
  lines=("\${(@f)$(command paddock completions answer -- "\${(@)words[2,CURRENT]}" 2>/dev/null)}")
  compset -P 1 '--*='
  case $lines[1] in
    files) _files ;;
    folders) _files -/ ;;
    programs) _command_names -e ;;
    words)
      for line in $lines[2,-1]; do described+=("\${\${line%%$'\\t'*}#--*=}:\${line#*$'\\t'}"); done
      _describe paddock described
      ;;
  esac
}
if [[ $funcstack[1] == _paddock ]]; then _paddock "$@"; else compdef _paddock paddock; fi
`;

const FISH = `function __paddock_complete
    set -l current (commandline -ct)
    set -l words (commandline -opc)
    set -l lines (command paddock completions answer -- $words[2..] "$current" 2>/dev/null)
    set -l flag (string match -r -- '^--[^=]+=' "$current")
    set -l value (string replace -r -- '^--[^=]+=' '' "$current")
    switch "$lines[1]"
        case files
            string join \\n -- "$flag"(__fish_complete_path "$value")
        case folders
            string join \\n -- "$flag"(__fish_complete_directories "$value")
        case programs
            __fish_complete_command
        case words
            string join \\n -- $lines[2..]
    end
end
complete -c paddock -f -a '(__paddock_complete)'
`;

export const SHELLS = {
  bash: { script: BASH, setup: 'add to ~/.bashrc: eval "$(paddock completions bash)"' },
  zsh: { script: ZSH, setup: 'add to ~/.zshrc, after compinit: eval "$(paddock completions zsh)"' },
  fish: { script: FISH, setup: 'add to ~/.config/fish/config.fish: paddock completions fish | source' },
};
