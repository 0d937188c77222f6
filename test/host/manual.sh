#!/usr/bin/env bash
# The program in docs/data.md prints what the page shows.
# shellcheck source=test/cli/common.sh
source "${srcdir:?}/test/cli/common.sh"
need_feature PICTURES
need_program jq
need_plugin "$builddir/plugin/models/fashion.so"

cp "$builddir"/plugin/models/fashion{,_small}.so "$srcdir"/plugin/models/pictures/* .
ln -s "$builddir/test/host/example" example
expect_sessions "$srcdir/docs/data.md"
