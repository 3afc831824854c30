#!/usr/bin/env bash
# The quick tests that lean most on Node itself, on Node 24, which brings its own SQLite. Arguments name other tests.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/lib.sh

need_packages build-essential git iproute2 curl openssl python3 procps
package=node-linux-$(node -p process.arch)
folder=$PADDOCK_TEST_CACHE/node-24
programs=$folder/node_modules/$package/bin
[ -x "$programs/node" ] || npm install --prefix "$folder" --no-save --ignore-scripts --no-audit --no-fund "$package@24"

export PATH=$programs:$PATH
[[ $(node --version) == v24.* ]]
(($#)) || set -- test/store test/launcher test/agent/run test/undo/{storage,commands} test/models/transport test/tools/boundary \
  test/security/network test/security/sandbox/exec test/frontends/{library,mcp} test/relay/link
node scripts/test.mjs "$@"
