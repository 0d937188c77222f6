#!/usr/bin/env bash
# Models with state in `run` and `ab`. The fixture adds each sample's sums to those of the one
# before, or to 9 at the start, so it hears a word of two samples only if it has run both.
# shellcheck source=test/cli/live_common.sh
source "${srcdir:?}/test/cli/live_common.sh"

# sample LEVEL...: samples whose first column sums to each level.
sample() {
	for level; do printf '%b' "\\$(printf %03o "$level")\\0\\0\\0\\0\\0\\0\\0\\0\\0\\0\\0"; done
}

# expect_firsts VALUES COMMAND...: the first value of each answer.
expect_firsts() {
	local expected=$1
	shift
	expect_status 0 "$@" --json
	expect_equal "$(jq -r 'select(.outputs) | .outputs[0][0]' stdout | xargs)" "$expected"
}

variant 0 stateful >0.so
variant 1 stateful "{'warm_up_samples': 2}" >1.so
variant 2 >plain.so
sample 10 20 30 >a.bin
sample 40 >b.bin

for live in --threads=4 --watch; do
	expect_firsts '19 30 50 49 19 30 50 19 30 50' qplug run 0.so a.bin b.bin a.bin a.bin "$live"
	expect_firsts '19 29 39' qplug run 0.so a.bin --independent "$live"
done
expect_firsts '19 30 50 19 30 50' qplug run 0.so a.bin - < <(sample 10 20 30)
expect_firsts '19 30 50 49' qplug ab 0.so 1.so a.bin b.bin --watch
expect_firsts '20 30 40' qplug ab 0.so 1.so a.bin --split 100 --independent
picture pictures/1.pgm 0 138
picture pictures/2.pgm 0 148
expect_firsts '19 29' qplug run 0.so pictures

# A long file keeps its state from batch to batch, and stays on one side of a split.
head -c $((12 * 20000)) /dev/zero >long.bin
qplug run 0.so long.bin --threads 2 -o long.out.bin
expect_equal "$(tr -d '\0' <long.out.bin | wc -c)" 4
expect_status 0 qplug ab 0.so 1.so long.bin --split 50 --json
expect_report '[.a_answered, .b_answered] | sort' '[0,20000]'

# Only a fresh state gives what the plain model with 9 more gives.
variant 9 >fresh.so
expect_status 0 qplug ab 0.so fresh.so a.bin b.bin --json
expect_report '[.samples, .identical]' '[4,2]'
expect_status 0 qplug ab 0.so fresh.so a.bin b.bin --json --independent
expect_report '[.samples, .identical]' '[4,4]'

# hear PLUGIN LEVEL VALUE: that plugin answers the sample with this first value.
hear() {
	ask "$1" "\\$(printf %03o "$2")\\0\\0\\0\\0\\0\\0\\0\\0\\0\\0\\0"
	expect_equal "$(jq '.outputs[0][0]' <<<"$answer")" "$3"
}

swap_while_listening() {
	cp 0.so live.so
	start "$@" - --watch
	hear 0.so 50 59
	await swapped put 1.so live.so
	hear 0.so 60 110
	hear 0.so 50 110
	hear 1.so 60 111
	await swapped put plain.so live.so
	hear plain.so 10 12
	await swapped put 0.so live.so
	hear plain.so 50 52
	hear 0.so 60 110
	stop
}
swap_while_listening run live.so
swap_while_listening ab live.so 1.so

# A new version warms up on frames that it prepares itself. Black is -128, three times a column.
black='\0\0\0\0\0\0\0\0\0\0\0\0'
cp 0.so live.so
start run live.so - --watch --pixels 4x3:gray
ask 0.so "$black"
await swapped put 1.so live.so
ask 0.so "$black"
ask 0.so '\5\0\0\0\0\0\0\0\0\0\0\0'
ask 1.so "$black"
expect_equal "$(jq '.outputs[0][0]' <<<"$answer")" 6
stop
