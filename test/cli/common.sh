# shellcheck shell=bash
# Sourced by each end-to-end test, which then runs in an empty temporary folder with qplug on PATH.
# By hand: srcdir=$PWD builddir=$PWD/build bash test/cli/NAME.sh

set -Eeuo pipefail
: "${srcdir:?}" "${builddir:?}"
export PATH="$builddir:$PATH" LC_ALL=C

work=$(mktemp -d)
export XDG_CACHE_HOME=$work/.cache
unset QPLUG_CACHE_MIB

# Background jobs of the test end with it. A test that left a part out has not passed.
clean_up() {
	local status=$? job
	[[ $status != 0 || ! -e $work/.skipped ]] || status=77
	for job in $(jobs -p); do
		kill "$job" 2>/dev/null || true
	done
	chmod -R u+rwX "$work"
	rm -rf "$work"
	exit "$status"
}
trap clean_up EXIT
# A subshell's failure counts only if it reaches the test itself.
trap '((BASH_SUBSHELL)) || echo "FAIL: ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR
cd "$work"

fail() {
	echo "FAIL: ${BASH_SOURCE[-1]##*/}:${BASH_LINENO[-2]}: $*" >&2
	exit 1
}

# skip REASON: ends the whole test as skipped.
skip() {
	echo "SKIP: $*"
	exit 77
}

# skip_part REASON: the rest goes on, and can still fail, but the test then counts as skipped.
skip_part() {
	echo "SKIP: $*"
	touch "$work/.skipped"
}

# need_plugin PATH: one that make packs. Only a build without the packer may lack it.
need_plugin() {
	need_feature PACK
	[[ -e $1 ]] || fail "$1 is missing, though make should have built it"
}

# The command itself, for where libtool's wrapper will not do. It needs .libs in LD_LIBRARY_PATH.
unwrapped_qplug() {
	if [[ -x $builddir/.libs/qplug ]]; then echo "$builddir/.libs/qplug"; else echo "$builddir/qplug"; fi
}

# need_program NAME: skips without it.
need_program() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
}

# Whether `script` can make a pseudo-terminal, which a bare chroot has none of.
have_terminal() {
	script -qec true /dev/null </dev/null &>/dev/null && return
	skip_part "what needs a terminal: script is missing or cannot make one"
	return 1
}

# has_feature PACK|PICTURES: whether the build was configured with it. need_feature skips if not.
has_feature() {
	grep -q "^DEFS =.*QP_WITH_$1" "$builddir/Makefile"
}

need_feature() {
	[[ -f $builddir/Makefile ]] || fail "$builddir is not a build folder"
	has_feature "$1" || skip "built without $1"
}

# expect_status STATUS COMMAND...: runs it, and leaves what it printed in the files stdout and stderr.
expect_status() {
	local expected=$1 status=0
	shift
	"$@" >"$work/stdout" 2>"$work/stderr" || status=$?
	[[ $status == "$expected" ]] ||
		fail "'$*' exited with $status, not $expected: $(cat "$work/stderr")"
}

# expect_match PATTERN FILE: some line matches the extended regular expression.
expect_match() {
	grep -Eaq -- "$1" "$2" || fail "no /$1/ in $2: $(head -c 2000 "$2")"
}

expect_no_match() {
	[[ -e $2 ]] || fail "$2 is missing"
	! grep -Eaq -- "$1" "$2" || fail "/$1/ in $2: $(head -c 2000 "$2")"
}

# expect_equal ACTUAL EXPECTED
expect_equal() {
	[[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

# expect_same FILE FILE
expect_same() {
	cmp -- "$1" "$2" || fail "$1 and $2 differ"
}

expect_one_line() {
	local status=$1 pattern=$2
	shift 2
	expect_status "$status" "$@"
	expect_match "$pattern" "$work/stderr"
	[[ $(wc -l <"$work/stderr") == 1 ]] || fail "'$*' said more than a line: $(cat "$work/stderr")"
}

# expect_error PATTERN COMMAND...: exits with 1, and says one line, which matches.
expect_error() {
	expect_one_line 1 "$@"
}

# expect_usage PATTERN COMMAND...: the same for bad usage, which exits with 2.
expect_usage() {
	expect_one_line 2 "$@"
}

# printed_as_shown TEXT: whether the file `printed` has that text, in which "..." stands for anything.
printed_as_shown() {
	local pattern
	pattern=$(sed 's/[][\\*?()]/\\&/g; s/\.\.\./*/g' <<<"$1")
	# shellcheck disable=SC2053
	[[ $(sed '/^qplug: .*: packing for this CPU/d' "$work/printed") == $pattern ]]
}

# type_in COMMAND: runs it in this shell, with a reader's options and with the last one's status in $?.
type_in() {
	local -
	set +u +o pipefail
	{ (exit "$typed_status"); eval "$1"; } </dev/null && typed_status=0 || typed_status=$?
}

# expect_sessions PAGE [with-stderr]: the commands in the page's console blocks print what it shows.
# Each must succeed, unless the page shows standard error too. Notes of packing are never shown.
expect_sessions() {
	local page_lines typed shown typed_status=0 at=0 patience
	# shellcheck disable=SC2016
	mapfile -t page_lines < <(sed -n '/^```console$/,/^```$/{/^```/!p}' "$1")
	[[ ${page_lines[0]:-} == '$ '* ]] || fail "$1 has no session"
	while ((at < ${#page_lines[@]})); do
		typed=${page_lines[at++]#'$ '} shown=
		while [[ $typed == *\\ ]]; do typed+=$'\n'${page_lines[at++]}; done
		while [[ ${page_lines[at]-'$ '} != '$ '* ]]; do shown+=${page_lines[at++]}$'\n'; done

		: >"$work/printed"
		if (($# > 1)); then
			type_in "$typed" >>"$work/printed" 2>&1
		else
			type_in "$typed" >>"$work/printed"
			((typed_status == 0)) || fail "'$typed' exited with $typed_status"
		fi
		# What a job in the background prints comes later.
		patience=$((SECONDS + 60))
		until printed_as_shown "$shown"; do
			[[ $(jobs -pr) ]] && ((SECONDS < patience)) && sleep 0.02 && continue
			printed_as_shown "$shown" && break
			diff -u <(printf %s "$shown") "$work/printed" || true
			fail "${1##*/}: '$typed' does not print what the page shows"
		done
	done
}

# wait_for COMMAND...: until it succeeds. The deadline only keeps a failure from hanging.
wait_for() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || fail "waited in vain for '$*'"
		sleep 0.02
	done
}

# c_array MODEL: prints it as firmware keeps it.
c_array() {
	echo 'alignas(16) const unsigned char g_model[] = {'
	od -An -v -tx1 "$1" | sed 's/ \(..\)/ 0x\1,/g'
	echo "}; const int g_model_len = $(wc -c <"$1");"
}
