#!/usr/bin/env bash
# The host and the console sessions in docs/swapping.md and docs/comparing.md print what they show.
# shellcheck source=test/cli/common.sh
source "${srcdir:?}/test/cli/common.sh"
need_feature PICTURES
need_program jq
need_plugin "$builddir/plugin/models/fashion.so"

cp "$builddir"/plugin/models/fashion{,_small,_staged}.so "$srcdir"/plugin/models/pictures/* .
ln -s "$builddir/test/cli/slot_host" host
expect_sessions "$srcdir/docs/swapping.md"
expect_sessions "$srcdir/docs/comparing.md"
