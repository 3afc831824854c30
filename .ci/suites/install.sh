#!/usr/bin/env bash
# Installs from a packed archive and from git, as docs/install.md says, each in a scratch home. The tests use both.
set -euo pipefail
cd "$(dirname "$0")/../.."
source test/slow/release/checkout.sh
need_packages zsh fish qemu-user

# Installing needs the registry, which the tests cannot reach.
npm_config_userconfig=$(npm config get userconfig)
npm_config_cache=$(npm config get cache)
export npm_config_userconfig npm_config_cache npm_config_audit=false npm_config_fund=false npm_config_loglevel=error
in_home() {
  mkdir -p "$scratch/$1"
  (cd "$scratch/$1" && env HOME="$PWD" npm_config_prefix="$PWD/.local" "${@:2}")
}

no_compiler=$scratch/programs
mkdir "$no_compiler"
for program in node npm sh git sed basename uname; do ln -s "$(command -v "$program")" "$no_compiler"; done

make_checkout "$checkouts/paddock"
(cd "$checkouts/paddock" && npm pack --ignore-scripts=false --pack-destination "$scratch")
archive=$(echo "$scratch"/paddock-agent-*.tgz)
in_home archive PATH="$no_compiler" npm install -g --ignore-scripts "$archive"
in_home consumer PATH="$no_compiler" npm install --prefix . --ignore-scripts "$archive"

# With only what the README names, the archive is for this machine.
own_compiler=$scratch/own-compiler
cp -r "$no_compiler" "$own_compiler"
for program in cc as ld; do ln -s "$(command -v "$program")" "$own_compiler"; done
mkdir "$scratch/own"
(cd "$checkouts/paddock" && PATH="$own_compiler" npm pack --ignore-scripts=false --pack-destination "$scratch/own")
in_home native PATH="$no_compiler" npm install -g --ignore-scripts "$scratch"/own/paddock-agent-*.tgz

from_git=(npm install -g --install-links "git+file://$checkouts/paddock")
in_home git "${from_git[@]}"
in_home refused PATH="$no_compiler" "${from_git[@]}" >"$scratch/no-compiler.log" 2>&1 || echo "exit $?" >>"$scratch/no-compiler.log"

PADDOCK_TEST_INSTALLS=$scratch npm test -- --slow install
