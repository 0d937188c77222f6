#!/usr/bin/env bash
# shellcheck source=test/guides/common.sh
source "${srcdir:?}/test/guides/common.sh"

follow detect

# The first screen of the README shows the same model.
cp pictures/coffee.jpg .
expect_sessions "$srcdir/README.md" with-stderr
