#!/usr/bin/env bash
# The live host keeps its outputs' meaning, outlasts its log's reader, and never hangs.
# shellcheck source=test/cli/live_common.sh
source "${srcdir:?}/test/cli/live_common.sh"

variant 1 >1.so
variant 2 >2.so
variant 3 none "{'labels': ['b', 'a', 'c', 'd']}" >reordered.so
variant 4 none "{'labels': ['b', 'a', 'c', 'd']}" >reordered4.so

# A and B may differ, but each new version must fit the one that it replaces.
cp 1.so a.so
cp reordered.so b.so
start ab a.so b.so - --watch
ask 1.so
await 'refused.*another order' put reordered.so a.so
await 'refused.*another order' put 2.so b.so
await swapped put reordered4.so b.so
ask 1.so
stop
put 1.so a.so
start ab a.so b.so - --watch --any-outputs
ask 1.so
await swapped put reordered.so a.so
ask reordered.so
stop

answers_from() {
	head -c 12 /dev/zero >&3
	read -r -t 60 answer <&4 || fail "the host is gone"
	[[ $answer == *"$(id_of "$1")"* ]]
}

mkfifo errors
for reader in none gone; do
	cp 1.so live.so
	if [[ $reader == none ]]; then
		qplug run live.so - --watch --json <in >out 2>&- &
	else
		qplug run live.so - --watch --json <in >out 2>errors &
	fi
	host=$!
	exec 3>in 4<out
	[[ $reader == none ]] || : <errors
	answers_from 1.so
	put 2.so live.so
	wait_for answers_from 2.so
	stop
done

has_ended() {
	! kill -0 "$host" 2>/dev/null
}

# The first batch's results are more than a pipe holds.
head -c $((12 * 20000)) /dev/zero >long.bin
for command in 'run 1.so' 'ab 1.so 2.so'; do
	read -ra words <<<"$command"
	qplug "${words[@]}" long.bin --watch --json >out 2>log &
	host=$!
	exec 4<out
	read -r -t 60 answer <&4
	wait_for grep -qs 'pipe_w' "/proc/$host/wchan"
	kill -TERM "$host"
	wait_for has_ended
	expect_status 143 wait "$host"
	exec 4<&-
done

for i in 1 2 3 4 5 6 7 8; do picture "pictures/$i.pgm" $((i % 4)) 200; done
qplug run 1.so pictures --threads 1 >expected
expect_status 0 timeout -s KILL 60 qplug run 1.so pictures --threads 1024
expect_same stdout expected

# limited LIMITS ARGUMENT...: passes by any wrapper of libtool, which cannot run under them.
limited() {
	local limits=$1
	shift
	# shellcheck disable=SC2086
	LD_LIBRARY_PATH=$builddir/.libs timeout -s KILL 60 prlimit $limits "$(unwrapped_qplug)" "$@"
}

need_program prlimit
if grep -q '^CFLAGS =.*-fsanitize' "$builddir/Makefile"; then
	skip "a sanitizer needs more address space and processes than the limits give"
fi
# With the second, no thread's stack fits. The third binds everyone but root.
no_threads='--as=409600000 --stack=1000000000'
for limits in --as=409600000 "$no_threads" --nproc=1; do
	expect_status 0 limited "$limits" run 1.so pictures --threads 64
	expect_same stdout expected
done
expect_error 'cannot watch it: no thread' limited "$no_threads" run 1.so pictures --watch
