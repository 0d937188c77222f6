#!/usr/bin/env bash
# The console sessions in docs/diff.md print what they show.
# shellcheck source=test/diff/common.sh
source "${srcdir:?}/test/diff/common.sh"
need_feature PICTURES
need_plugin "$builddir/plugin/models/fashion_staged.so"

cp "$builddir/plugin/models/fashion_staged.so" "$srcdir/plugin/models/pictures/bag.png" .
expect_sessions "$srcdir/docs/diff.md"
