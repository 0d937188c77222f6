#!/usr/bin/env bash
# libqplug-data exports what its headers add, calls nothing that prints, exits or handles signals,
# and keeps its decoders out of libqplug.
# shellcheck source=test/cli/common.sh
source "${srcdir:?}/test/cli/common.sh"
read -ra cc <<<"$CC"

declared_by() {
	"${cc[@]}" -E -P -I"$srcdir/include" "$srcdir/include/qplug/$1" |
		sed -n '/visibility push/,/visibility pop/p' | grep -oE '\bqplug_[a-z0-9_]+\(' |
		tr -d '(' | sort -u
}

symbols() {
	nm -D "$1" "$builddir/.libs/$2" | awk '$(NF - 1) != "A" { sub(/@.*/, "", $NF); print $NF }' | sort
}

symbols --defined-only libqplug-data.so >exported
expect_match '^qplug_host_step$' exported
comm -23 <(declared_by data.h) <(declared_by qplug.h) | diff - exported

symbols --undefined-only libqplug-data.so >imported
expect_match '^qplug_slot_stream_call$' imported
expect_no_match '^(_?exit|abort|signal|sigaction|std(out|err)|puts|putchar|perror|(__)?printf(_chk)?)$' imported

symbols --undefined-only libqplug.so >imported
expect_no_match '^(jpeg_|spng_|WebP|exif_)' imported
