#!/usr/bin/env bash
# The unit tests save every small model that they build.
set -euo pipefail
QPLUG_TEST_CORPUS=$1 test/pack/reader --quiet

models=("$1"/*)
printf '/* A model. */\nconst unsigned char m[] = {\n%s};\nconst int m_len = %d;\n' \
	"$(od -An -v -tx1 "${models[0]}" | sed 's/ \(..\)/ 0x\1,/g')" "$(wc -c <"${models[0]}")" >"$1/list.cc"
printf 'alignas(8) const char m[] =\n%s;\n' \
	"$(od -An -v -to1 "${models[0]}" | sed 's/ /\\/g; s/.*/"&"/')" >"$1/string.cc"
