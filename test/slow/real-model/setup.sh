#!/usr/bin/env bash
# setup.sh [135M|360M|1.7B]: puts llama.cpp and that size of SmolLM2, as GGUF, into $PADDOCK_TEST_CACHE.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
source "$here/../../../.ci/lib.sh"
size=${1:-135M}
engine=$PADDOCK_TEST_CACHE/llama
model=$PADDOCK_TEST_CACHE/models/smollm2-$size-Q4_0.gguf

need_conda llama 'llama.cpp=*=cpu*'
[ ! -f "$model" ] || exit 0

need_packages curl
mkdir -p "$(dirname "$model")"
work=$(mktemp -d "$model.XXXXXX")
trap 'rm -rf "$work"' EXIT
for file in config.json tokenizer.json model.safetensors; do
  curl -fsSL --retry 3 -o "$work/$file" "https://huggingface.co/HuggingFaceTB/SmolLM2-$size-Instruct/resolve/main/$file"
done
node "$here/convert.mjs" "$work" "$work/whole.gguf"
"$engine/bin/llama-quantize" "$work/whole.gguf" "$work/small.gguf" Q4_0 1 >"$work/log" 2>&1 || { cat "$work/log"; exit 1; }
mv "$work/small.gguf" "$model"
