# shellcheck shell=bash
# The fixture model adds up each of four columns of a 4x3 picture, with classes a to d. Its variant
# with addend 100 overflows on a bright column, and then names another class.
# shellcheck source=test/cli/common.sh
source "${srcdir:?}/test/cli/common.sh"
need_program jq

variant() {
	"$builddir/test/cli/write_variant" "$@"
}

# picture PATH COLUMN LEVEL
picture() {
	local row=(128 128 128 128)
	row[$2]=$3
	mkdir -p "${1%/*}"
	echo "P2 4 3 255 ${row[*]} 128 128 128 128 128 128 128 128" >"$1"
}

id_of() {
	sha256sum <"$1" | head -c 12
}

# expect_report FILTER EXPECTED [FILE]: applies the filter to the last line.
expect_report() {
	# From 1.7 on, jq prints a number as it was written unless it has been through arithmetic.
	local plain='walk(if type == "number" then . + 0 else . end)'
	expect_equal "$(tail -n 1 "${3:-stdout}" | jq -c "$plain | $1")" "$2"
}
