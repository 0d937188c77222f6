# shellcheck shell=bash
# The fixture model adds up each of four columns of a 4x3 picture, with classes a to d. Its variant
# with addend 100 overflows on a bright column, and then names another class.
# shellcheck source=test/cli/common.sh
source "${srcdir:?}/test/cli/common.sh"
need_program jq

variant() {
	"$builddir/test/cli/write_variant" "$@"
}

id_of() {
	sha256sum <"$1" | head -c 12
}

# expect_report FILTER EXPECTED [FILE]: applies the filter to the last line.
expect_report() {
	expect_equal "$(tail -n 1 "${3:-stdout}" | jq -c "$1")" "$2"
}
