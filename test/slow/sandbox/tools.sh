# Installs the tools that the guard cases and the ordinary tasks use.
source "$(dirname "${BASH_SOURCE[0]}")/../../../.ci/lib.sh"

# need_npm_packages FOLDER PACKAGE…
need_npm_packages() {
  local folder=$PADDOCK_TEST_CACHE/$1
  shift
  [ -e "$folder/complete" ] && return
  mkdir -p "$folder"
  npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --loglevel=error "$@"
  touch "$folder/complete"
}

need_packages build-essential git curl iproute2 procps bsdutils chromium python3 python3-venv python3-pytest python3-requests python3-pip git-lfs
[ -x ~/.cargo/bin/rustc ] || need_packages cargo
[ -x /usr/local/go/bin/go ] || need_packages golang-go
[ -x /usr/bin/javac ] || need_packages default-jdk-headless
need_npm_packages pnpm pnpm@10
need_npm_packages yarn yarn@1
need_conda git 'git>=2.45'
