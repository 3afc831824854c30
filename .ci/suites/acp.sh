#!/usr/bin/env bash
# `paddock acp` under a real client, which needs Node 22.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/lib.sh
npm install --prefix "$PADDOCK_TEST_CACHE/acpx" --ignore-scripts --no-audit --no-fund --loglevel=error \
  acpx@0.19 "node-linux-$(node -p process.arch)@22"
npm test -- --slow acp
