# shellcheck shell=bash
# What the tests of the live host share: a host in the background, which gets a sample at a time.
# shellcheck source=test/cli/ab_common.sh
source "${srcdir:?}/test/cli/ab_common.sh"
ulimit -c 0

start() {
	rm -f in out
	mkfifo in out
	qplug "$@" --json <in >out 2>log &
	host=$!
	exec 3>in 4<out
	sent=0
}

# stop [SIGNAL]: leaves the rest of the output in the file stdout.
# shellcheck disable=SC2120
stop() {
	if (($#)); then kill "-$1" "$host"; else exec 3>&-; fi
	cat <&4 >stdout
	wait "$host" || fail "the host exited with $?: $(cat log)"
	exec 3>&- 4<&-
}

# ask PLUGIN [SAMPLE]: sends one sample, and that plugin's answer comes before anything more is sent.
# Leaves it in `answer`.
ask() {
	printf '%b' "${2:-\0\0\0\0\0\0\0\0\0\0\0\0}" >&3
	read -r -t 60 answer <&4 || fail "no answer: $(cat log)"
	[[ $answer == *"\"-[$sent]\", \"plugin\": \"$(id_of "$1")\""* ]] || fail "not from $1: $answer"
	sent=$((sent + 1))
}

# await PATTERN COMMAND...: runs the command, and waits until the host says that.
await() {
	local pattern=$1 before
	shift
	before=$(wc -l <log)
	"$@"
	wait_for said "$before" "$pattern"
}

said() {
	tail -n "+$(($1 + 1))" log | grep -E -- "$2" >/dev/null
}

put() {
	cp "$1" new.so
	mv new.so "$2"
}
