#!/usr/bin/env bash
# Builds the Windows installer, and runs it and the installed Paddock under Wine.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/lib.sh

need_packages wine wine64 nsis binutils
npm start --silent -- --version >/dev/null

# Built here, since it downloads and the tests have no network.
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
tar -xzf "$folder/$(npm pack --silent --ignore-scripts --pack-destination "$folder" | tail -n 1)" -C "$folder"
PADDOCK_TEST_INSTALLER=$(node --input-type=module -e '
  import { buildWindowsInstaller } from "./packaging/windows/installer.mjs";
  const [, outputFolder] = process.argv;
  console.log(buildWindowsInstaller({ packageFolder: `${outputFolder}/package`, outputFolder }));
' "$folder")
export PADDOCK_TEST_INSTALLER
npm test -- --slow wine
