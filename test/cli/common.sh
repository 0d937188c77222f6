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

# expect_sessions PAGE: the commands in the page's console blocks print what it shows.
expect_sessions() {
	local command
	# shellcheck disable=SC2016
	sed -n '/^```console$/,/^```$/{/^```/!p}' "$1" >shown
	expect_match '^\$ qplug' shown
	sed -n 's/^\$ //p' shown | while IFS= read -r command; do
		echo "\$ $command"
		bash -c "$command" </dev/null
	done >printed
	diff -u shown printed
}

# wait_for COMMAND...: until it succeeds. The deadline only keeps a failure from hanging.
wait_for() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || fail "waited in vain for '$*'"
		sleep 0.02
	done
}
