#!/usr/bin/env bash
# Stand-ins, git work among protected files, everyday set-ups, and the Landlock versions between the oldest and this one.
set -euo pipefail
cd "$(dirname "$0")/../.."
npm test -- --slow guards --maxWorkers 2
