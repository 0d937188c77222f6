# shellcheck shell=bash
# shellcheck source=test/cli/common.sh
source "${srcdir:?}/test/cli/common.sh"
need_feature PACK
need_program jq

# twin NAME WORD...: writes NAME.tflite, and packs it as NAME.so. write_twin.c lists the words.
twin() {
	"$builddir/test/diff/write_twin" "$1.tflite" "${@:2}"
	qplug pack "$1.tflite" --stages -o "$1.so"
}

# noise COUNT: that many bytes, always the same.
noise() {
	awk -v count="$1" 'BEGIN { while (count--) printf "%c", 1 + (x = (x * 75 + 74) % 65537) % 255 }'
}

# expect_json FILTER: holds for the last line that the last expect_status printed.
expect_json() {
	tail -1 "$work/stdout" | jq -e "$1" >/dev/null || fail "not $1: $(tail -1 "$work/stdout" | head -c 4000)"
}

# edit_byte FILE OFFSET EDIT: applies such as "+ 1" to it. A negative offset counts from the end.
edit_byte() {
	local offset=$(($2 < 0 ? $(wc -c <"$1") + $2 : $2))
	local result
	result="$(od -An -tu1 -j"$offset" -N1 "$1") $3"
	printf '%b' "$(printf '\\x%02x' $((result)))" |
		dd of="$1" bs=1 seek="$offset" conv=notrunc status=none
}

# change_byte FILE OFFSET: flips its lowest bit.
change_byte() {
	edit_byte "$1" "$2" '^ 1'
}
