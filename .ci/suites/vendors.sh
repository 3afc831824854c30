#!/usr/bin/env bash
# Holds the scripted servers and Paddock's requests against the vendors' own SDKs, and runs the smoke test on a script.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/lib.sh

sdks=$PADDOCK_TEST_CACHE/vendors-1
if [ ! -e "$sdks/complete" ]; then
  npm install --prefix "$sdks" --silent --ignore-scripts --no-audit --no-fund \
    @anthropic-ai/sdk@1.25.0 openai@7.79.0 groq-sdk@1.6.0 ollama@0.6.4
  touch "$sdks/complete"
fi
npm test -- --slow vendors
