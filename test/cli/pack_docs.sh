# shellcheck shell=bash source=test/cli/common.sh
# The console sessions in docs/packing.md print what they show.
. "${srcdir:?}/test/cli/common.sh"

need_feature PACK
need_plugin "$builddir/plugin/models/fashion.so"
need_program jq
cp "$srcdir"/plugin/models/fashion{.tflite,_small.tflite,.labels} .
unset CC MAKEFLAGS
expect_sessions "$srcdir/docs/packing.md"
