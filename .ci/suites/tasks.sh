#!/usr/bin/env bash
# Twenty tasks at once on one project, with kills.
set -euo pipefail
cd "$(dirname "$0")/../.."
npm test -- --slow tasks
