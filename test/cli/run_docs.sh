#!/usr/bin/env bash
# The console sessions in docs/running.md and docs/pictures.md print what they show.
# shellcheck source=test/cli/run_common.sh
source "${srcdir:?}/test/cli/run_common.sh"
need_feature PICTURES

cp "$srcdir"/plugin/models/{fashion_small.tflite,fashion.labels,pictures/*} .
cp "$builddir/plugin/models/fashion.so" .
expect_sessions "$srcdir/docs/running.md"
expect_sessions "$srcdir/docs/pictures.md"
