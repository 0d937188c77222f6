#!/usr/bin/env bash
# libqplug exports exactly what its header declares, and each header compiles alone.
# shellcheck source=test/cli/common.sh
source "${srcdir:?}/test/cli/common.sh"
read -ra cc <<<"$CC"

"${cc[@]}" -E -P -I"$srcdir/include" "$srcdir/include/qplug/qplug.h" |
	sed -n '/visibility push/,/visibility pop/p' | grep -oE '\bqplug_[a-z0-9_]+\(' | tr -d '(' | sort -u >declared
nm -D --defined-only "$builddir/.libs/libqplug.so" |
	awk '$2 != "A" { sub(/@@QPLUG_[0-9]+$/, "", $3); print $3 }' | sort >exported
expect_match '^qplug_slot_swap$' exported
diff declared exported

strict=(-Wall -Wextra -Wpedantic -Werror -fsyntax-only -I"$srcdir/include")
echo '#include <qplug/abi.h>' | "${cc[@]}" -std=c11 -ffreestanding "${strict[@]}" -xc -
need_program c++
for header in "$srcdir"/include/qplug/*.h; do
	"${cc[@]}" -std=c11 "${strict[@]}" -xc - <<<"#include <qplug/${header##*/}>"
	c++ -std=c++11 "${strict[@]}" -xc++ - <<<"#include <qplug/${header##*/}>"
done
