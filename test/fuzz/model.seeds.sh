#!/usr/bin/env bash
# The unit tests save every small model that they build.
set -euo pipefail
QPLUG_TEST_CORPUS=$1 test/pack/reader --quiet
