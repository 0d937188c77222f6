# shellcheck shell=bash source=test/cli/common.sh
# The man page and the completion say what --help says, and each header compiles alone.
. "${srcdir:?}/test/cli/common.sh"

for header in "$srcdir"/include/qplug/*.h; do
	flags=(-Wall -Wextra -Wpedantic -Werror -fsyntax-only -I"$srcdir/include" "$header")
	$CC -x c -std=c11 "${flags[@]}"
	if command -v c++ >/dev/null; then
		c++ -x c++ -std=c++11 "${flags[@]}"
	else
		skip_part "no C++ compiler for $header"
	fi
done

# shellcheck source=loader/cli/qplug.bash
. "$srcdir/loader/cli/qplug.bash"

# completions WORD...: what a tab after the last word offers.
completions() {
	COMP_WORDS=(qplug "$@") COMP_CWORD=$# COMPREPLY=()
	_qplug qplug "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[@]}"
}

# The long options that some text names, but for those that every command has.
options() {
	grep -Eo -- '--[a-z][a-z-]*' | grep -Evx -- '--(help|usage)' | sort -u | xargs
}

page=$srcdir/loader/cli/qplug.1

# section HEADING: that part of the page.
section() {
	sed -n "/^\.S[SH] $1/,/^\.S[SH]/p" "$page" | sed '$d'
}

# described COMMAND: the lines that head its options in the page.
described() {
	section "\"qplug $1 " >own
	{
		cat own
		! grep -q 'MODEL OPTIONS' own || section 'MODEL OPTIONS'
	} | sed -n '/^\.TP/{n;s/\\-/-/g;p}'
}

documented=$(sed -n 's/^\.SS "qplug \([a-z]*\).*/\1/p' "$page" | xargs)
has_feature PACK ||
	documented=$(xargs -n1 <<<"$documented" | grep -Evx 'pack|verify' | xargs)
expect_equal "$(completions '')" "$documented"

for command in $documented; do
	qplug "$command" --help >help
	expect_match "^  .*qplug $command " <(sed -n '/^Example/,$p' help)
	real=$(qplug "$command" --usage | options || true)
	expect_equal "$(completions "$command" -- | options || true)" "$real"
	expect_equal "$(described "$command" | options || true)" "$real"
done

expect_equal "$(completions be)" bench
expect_equal "$(completions run --isa = neon)" 'neon neondot'
expect_equal "$(completions run model)" ''
expect_equal "$(completions run --isa '')" \
	"$(sed -n 's/^\tQPLUG_ISA_\([A-Z0-9]*\).*/\L\1/p' "$srcdir/include/qplug/abi.h" | xargs)"
