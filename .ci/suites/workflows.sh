#!/usr/bin/env bash
# Checks the GitHub Actions workflows, which nothing here can run.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/lib.sh

folder=$PADDOCK_TEST_CACHE/actionlint
need_conda actionlint actionlint
"$folder/bin/actionlint" .github/workflows/*.yml
