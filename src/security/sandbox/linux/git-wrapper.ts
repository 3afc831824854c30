// Git takes a tracked file that the sandbox hides for a changed one that it cannot read, and prints the committed versions
// in `log -p`. And a pull that meets a protected file stops halfway. No setting cures these, so `git` in a command is the
// script below. It runs inside the sandbox and prevents accidents: it is no boundary.
import type { Reach } from '../reach.ts';
import fs from 'node:fs';
import path from 'node:path';
import { decodeText } from '../../../base/text.ts';
import { IGNORE_FILE, PROTECTED_NAMES } from '../../protection/names.ts';
import { readWhole } from '../../protection/reading.ts';

const MAX_RULE_BYTES = 1024 * 1024;

const SCRIPT = String.raw`#!/bin/sh
# Paddock's wrapper of git.
own=${'$'}{0%/*} rest=$PATH: PATH=
while [ "$rest" ]; do
  [ "${'$'}{rest%%:*}" = "$own" ] || PATH=${'$'}{PATH:+$PATH:}${'$'}{rest%%:*}
  rest=${'$'}{rest#*:}
done

options=0 takes_value= action=
for word; do
  case $takes_value$word in
    -C | -c | --git-dir | --work-tree | --namespace | --config-env) takes_value=- ;;
    -*) takes_value= ;;
    *) action=$word && break ;;
  esac
  options=$((options + 1))
done

[ "$action" = pull ] || [ -e "$own/hidden" ] || exec git "$@"

# Asks git with the caller's own options, which may name another repository.
ask() {
  question=$1 left=$options
  shift
  for word; do
    shift
    [ $((left -= 1)) -lt 0 ] || set -- "$@" "$word"
  done
  git "$@" $question 2>/dev/null
}

places=$(ask 'rev-parse --path-format=absolute --show-toplevel --git-common-dir --git-path index' "$@") || exec git "$@"
{ read -r top && read -r common && read -r index; } <<END
$places
END
# Fetches what the pull will, and stops it if that changes a protected file for which the command has no leave.
if [ "$action" = pull ]; then
  operands= left=$options takes_value=
  for word; do
    [ $((left -= 1)) -lt -1 ] || continue
    case $takes_value$word in
      -s | -X | -o | -j | --depth | --strategy | --strategy-option) takes_value=- ;;
      -*) takes_value= ;;
      *) operands="$operands $word" ;;
    esac
  done
  rebases=$(ask 'config pull.rebase' "$@")
  case " $* " in *' --rebase'* | *' -r '*) rebases=true ;; *' --no-rebase '*) rebases= ;; esac
  if (set -f && ask "fetch -q$operands" "$@"); then
    needed=$({
      ask 'diff --name-only --no-renames -z HEAD...FETCH_HEAD' "$@"
      [ "$rebases" = true ] && [ "$(ask 'rev-list -1 HEAD..FETCH_HEAD' "$@")" ] && ask 'log --format= --name-only --no-renames -z FETCH_HEAD..HEAD' "$@"
    } | tr '\0' '\n' | grep -iEf "$own/protected" | sort -u | while IFS= read -r name; do
      printf '%s\n' "$PADDOCK_MAY_CHANGE" | grep -qFx "$top/$name" || printf '"%s/%s", ' "$top" "$name"
    done)
    if [ "$needed" ]; then
      printf 'paddock: git pull would change protected files, and needs permissions.write: [%s]\n' "${'$'}{needed%, }" >&2
      exit 1
    fi
  fi
  [ -e "$own/hidden" ] || exec git "$@"
fi

alias=$(ask "config alias.$action" "$@") && action=$(printf %s "$alias" | cut -d ' ' -f 1)
case "$action $* " in
  'stash '*'stash show '* | 'stash '*'stash list '*) action=show ;;
esac
case $action in
  log | show | diff | diff-* | range-diff | whatchanged | format-patch | status | grep | describe) writes= ;;
  add | commit | stash | reset | restore | checkout | switch | merge | rebase | pull | cherry-pick | revert) writes=1 ;;
  *) exec git "$@" ;;
esac

work=$(mktemp -d) || exit
locked=
# Lists the hidden paths that have this tag in the copy of the index.
tagged() {
  tr '\n' '\0' <"$work/hidden" | xargs -0 -r git -C "$top" --literal-pathspecs ls-files -t -- | sed -n "s/^$1 //p"
}
finish() {
  if [ "$locked" ]; then
    tagged S | grep -Fxf "$work/marked" | git -C "$top" update-index --no-skip-worktree --stdin &&
      cp -p "$work/index" "$index.lock" && mv -f "$index.lock" "$index" || rm -f "$index.lock"
  fi
  rm -rf "$work"
}
trap finish EXIT
trap 'exit 143' HUP INT TERM
top=$top/ awk 'index($0, ENVIRON["top"]) == 1 { print substr($0, length(ENVIRON["top"]) + 1) }' "$own/hidden" >"$work/hidden"

# Git works on a copy of the index in which the hidden files count as unchanged. The user's own index never has those
# marks: left behind, they would keep the user's later changes out of their commits.
[ -f "$index" ] && tagged H >"$work/marked"
if [ -s "$work/marked" ]; then
  [ "$writes" ] && (set -C && true >"$index.lock") 2>/dev/null && locked=1
  if [ "$locked" ] || [ -z "$writes" ]; then
    export GIT_INDEX_FILE="$work/index"
    cp -p "$index" "$work/index" || { [ "$locked" ] && rm -f "$index.lock"; locked= && exit 1; }
    git -C "$top" update-index --skip-worktree --stdin <"$work/marked" || exit
  fi
fi

# Only info/attributes outranks a project's .gitattributes, so git gets a folder of links with another such file.
if [ -z "$writes" ]; then
  mkdir -p "$work/common/info" || exit
  find "$common/" -mindepth 1 -maxdepth 1 ! -name info -exec ln -s -t "$work/common" {} +
  [ -d "$common/info" ] && find "$common/info/" -mindepth 1 -maxdepth 1 ! -name attributes -exec ln -s -t "$work/common/info" {} +
  {
    cat "$common/info/attributes" 2>/dev/null
    echo
    [ "$top" = "$(cat "$own/workspace")" ] && cat "$own/attributes"
    LC_ALL=C sed 's|[^[:alnum:]/._-]|?|g; s|.*|/& -diff\n/&/** -diff|' "$work/hidden"
  } >"$work/common/info/attributes"
  export GIT_COMMON_DIR="$work/common"
fi

# Upkeep in the background would outlive the copy of the index, and so take what is only staged for rubbish.
git -c gc.auto=0 -c maintenance.auto=false "$@"
`;

/** Keeps the wrapper, and what it must know, in a folder that commands can only read. */
export class GitWrapper {
  readonly folder: string;
  readonly #workspace: string;
  readonly #written = new Map<string, string>();

  constructor(folder: string, workspace: string) {
    this.folder = folder;
    this.#workspace = workspace;
  }

  /** Brings the folder up to date, and tells whether a command needs it. */
  prepare({ ignored, projectFolders }: Reach, hidesPaths: boolean): boolean {
    if (projectFolders.length === 0) return false;
    const rules = readWhole(path.join(this.#workspace, IGNORE_FILE), MAX_RULE_BYTES);
    this.#write('git', SCRIPT);
    this.#write('protected', [...PROTECTED_NAMES].map((name) => `(^|/)${name.replaceAll('.', '[.]')}(/|$)\n`).join(''));
    if (!this.#written.has('hidden') && (!hidesPaths || (!rules && ignored.length === 0))) return true;
    this.#write('workspace', this.#workspace);
    this.#write('attributes', asAttributes(rules ? decodeText(rules) : ''));
    this.#write('hidden', ignored.map((target) => (target.includes('\n') ? '' : `${target}\n`)).join(''));
    return true;
  }

  #write(name: string, text: string): void {
    if (this.#written.get(name) === text) return;
    const file = path.join(this.folder, name);
    fs.mkdirSync(this.folder, { recursive: true });
    // A background command may be reading it.
    fs.writeFileSync(`${file}.new`, text, { mode: 0o755 });
    fs.renameSync(`${file}.new`, file);
    this.#written.set(name, text);
  }
}

/** Ignore rules as attributes that mark their files binary. They cover files that only the history still has. */
function asAttributes(rules: string): string {
  const lines = rules.split(/\r\n?|\n/).map((line) => line.replace(/(?<!\\) +$/, ''));
  return lines
    .filter((line) => line !== '' && !line.startsWith('#'))
    .map((line) => {
      const name = inAnyCase(line.replace(/^!|\/$/g, ''));
      const pattern = name.includes('/') ? name : `**/${name}`;
      if (line.startsWith('!')) return `${pattern} !diff\n`;
      return `${line.endsWith('/') ? '' : `${pattern} -diff\n`}${pattern}/** -diff\n`;
    })
    .join('');
}

/** A space would end the pattern, and a quotation mark would change how it is read. */
function inAnyCase(pattern: string): string {
  return pattern.replace(/\\?[\s"]|\\.|\[[^\]\s]+\]|[a-z]/gi, (part) => {
    if (/[\s"]$/.test(part)) return '?';
    return part.length === 1 ? `[${part.toLowerCase()}${part.toUpperCase()}]` : part;
  });
}
