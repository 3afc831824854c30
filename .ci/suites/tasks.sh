#!/usr/bin/env bash
# Tasks, each with its worker, and twenty at once with kills.
set -euo pipefail
cd "$(dirname "$0")/../.."
npm test -- --slow tasks
