#!/usr/bin/env bash
# The live host swaps however its file changes, refuses bad versions, and answers every sample.
# shellcheck source=test/cli/live_common.sh
source "${srcdir:?}/test/cli/live_common.sh"

slow_copy() {
	local size
	size=$(wc -c <"$1")
	for piece in "0 100" "100 $((size - 101))" "$((size - 1)) 1"; do
		ask "$2"
		dd if="$1" iflag=skip_bytes,count_bytes skip="${piece% *}" count="${piece#* }" status=none >&5
		sleep 0.1
	done 5>"$3"
}

find_trial() {
	trial=$(grep -ls "^PPid:.$host\$" /proc/[0-9]*/status | cut -d / -f 3) || true
	[[ $trial ]]
}

for addend in 1 2 3 100; do variant $addend >$addend.so; done

# Each way of changing a file.
cp 1.so live.so
start run live.so - --watch
ask 1.so
await "swapped to $(id_of 2.so)" put 2.so live.so
ask 2.so
await "swapped to $(id_of 3.so)" slow_copy 3.so 2.so live.so
ask 3.so
await swapped cp -p 1.so live.so
ask 1.so
await swapped ln -sf 2.so live.so
ask 2.so
await swapped ln -sf 3.so live.so
ask 3.so
await 'refused.*No such file' rm live.so
ask 3.so
expect_equal "$(grep -c swapped log) $(grep -c refused log)" '5 1'

# A file that is written in place waits for its writer, even if it is sound already.
await swapped put 1.so live.so
exec 5<>live.so
cat 3.so >&5
sleep 0.3
ask 1.so
await "swapped to $(id_of 3.so)" eval 'exec 5>&-'

# Each kind of bad version.
while read -r fault reason; do
	variant 4 "$fault" >bad.so
	await "refused.*$reason" put bad.so live.so
	ask 3.so
done <<-END
	cut cut short
	foreign built for
	version version 9
	weights constant
	crash crash
	exit exit
	wrong known answer
END
variant 4 none "{'inputs': [{'name': 'x', 'type': 'int8', 'shape': [1, 3, 4, 1], 'scale': 2.0,
	'zero_point': -128}]}" >rescaled.so
await 'refused.*scale 2 ' put rescaled.so live.so
ask 3.so

variant 4 none "{'labels': ['b', 'a', 'c', 'd']}" >reordered.so
await 'refused.*another order' put reordered.so live.so
ask 3.so

# No sample waits for a trial. The kill only spares the test the wait for the deadline.
variant 4 hang >bad.so
put bad.so live.so
wait_for find_trial
ask 3.so
await refused kill -KILL "$trial"
await swapped put 1.so live.so
ask 1.so
stop
expect_match "samples answered: $sent," log

start run live.so - --watch --any-outputs
ask 1.so
await swapped put reordered.so live.so
ask reordered.so
stop
put 1.so live.so
expect_usage 'not go with --any-outputs' qplug run live.so - --watch --any-outputs -o kept.bin

# With frames, each version prepares its own input. A signal ends the stream, and keeps the output.
start run live.so - --watch --pixels 6x2:gray -o kept.bin
ask 1.so
await swapped put rescaled.so live.so
ask rescaled.so
stop TERM
expect_equal "$(wc -c <kept.bin)" 8

# In shadow A answers, each pair of versions is compared afresh, and a failing B is withdrawn.
bright='\0\100\0\0\0\0\0\0\0\0\0\0'
variant 5 poison >poison.so
cp 1.so a.so
cp 2.so b.so
start ab a.so b.so - --watch --html page.html
ask 1.so "$bright"
await swapped put poison.so b.so
ask 1.so
await 'B is withdrawn' ask 1.so '\177\177\0\0\0\0\0\0\0\0\0\0'
await swapped put 100.so b.so
ask 1.so "$bright"
await swapped put 3.so a.so
await refused put rescaled.so b.so
ask 3.so "$bright"
ask 3.so
stop HUP
expect_report '[.samples, .disagreements, .a_answered, .b_answered, .b_version.calls]' '[6,2,6,0,3]'
expect_report '.comparison | [.samples, .disagreements, .a_plugin]' "[2,1,\"$(id_of 3.so)\"]"
expect_match 'had 1 disagreement in 1 sample' log
expect_match 'agree on 50.0%' page.html

# In a split B answers its share, and A the sample that B fails on.
cp 2.so b.so
start ab a.so b.so - --watch --split 100
ask 2.so
await swapped put 1.so b.so
await swapped put poison.so b.so
ask poison.so
ask 3.so '\177\177\0\0\0\0\0\0\0\0\0\0'
ask 3.so
stop
expect_report '[.a_answered, .b_answered, .b_version.errors, .comparison]' '[2,2,1,null]'
head -c 24000 /dev/zero >frames.bin
expect_status 0 qplug ab 1.so rescaled.so frames.bin --split 25 --pixels 4x3:gray --json
expect_report '.samples == 2000 and 420 < .b_answered and .b_answered < 580' true
expect_report .b_answered "$(grep -c "^{\"input\".*$(id_of rescaled.so)" stdout)"
expect_status 0 qplug ab 1.so 2.so frames.bin --watch
expect_match '^A and B agree on 100.0%' stdout
expect_error 'scale 2 ' qplug ab 1.so rescaled.so frames.bin --watch

# The packer replaces a plugin that is being served.
if has_feature PACK; then
	start run live.so - --watch --pixels 4x3:gray --any-outputs
	ask rescaled.so
	await swapped qplug pack "$srcdir/plugin/models/fashion_small.tflite" --isa portable -o live.so
	ask live.so
	stop
	expect_no_match refused log
else
	skip_part "packing over a served plugin: built without PACK"
fi
