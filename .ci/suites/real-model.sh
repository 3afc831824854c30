#!/usr/bin/env bash
# Paddock against a real llama-server and a real Ollama. `real-model.sh 1.7B` uses a larger SmolLM2.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/lib.sh

size=${1:-135M}
bash test/slow/real-model/setup.sh "$size"
need_conda ollama 'ollama=*=cpu*'
[ -d "$PADDOCK_TEST_CACHE/minimist/node_modules/tape" ] ||
  npm install --prefix "$PADDOCK_TEST_CACHE/minimist" --ignore-scripts --no-audit --no-fund minimist@1.2.8 tape@5

PADDOCK_TEST_MODEL=$size npm test -- --slow real-model "${@:2}"
