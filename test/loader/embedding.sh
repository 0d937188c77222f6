#!/usr/bin/env bash
# The host in docs/embedding.md prints what that page shows.
# shellcheck source=test/cli/common.sh
source "${srcdir:?}/test/cli/common.sh"
need_plugin "$builddir/plugin/models/fashion.so"

cp "$builddir/plugin/models/fashion.so" .
ln -s "$builddir/test/loader/host" host
expect_sessions "$srcdir/docs/embedding.md"
