#!/usr/bin/env bash
# The live host compares wake words by their events, as a comparison of recordings does.
# shellcheck source=test/cli/ab_common.sh
source "${srcdir:?}/test/cli/ab_common.sh"
need_feature PACK

# plugin NAME CUTOFF WINDOW [SCALE]: its score is a frame's first feature.
plugin() {
	"$builddir/test/cli/write_corner" "$1.tflite" 1 40 1 1 "${@:4}"
	echo "{\"version\": 2, \"wake_word\": \"Hi\", \"micro\": {\"probability_cutoff\": $2,
		\"sliding_window_size\": $3, \"feature_step_size\": 10}}" >"$1.json"
	qplug pack "$1.tflite" --sound "$1.json" --isa portable -o "$1.so"
}

# frames COUNT OCTAL...: runs of frames whose score is 1 for 177, 0.75 for 100 and 0 for 200.
frames() {
	for (( ; $#; )); do
		head -c $(($1 * 40)) /dev/zero | tr '\0' "\\$2"
		shift 2
	done
}

plugin keen 0.7 3
plugin dull 0.9 5

# The first word lies across a cut at 10 s, and the second keeps the next cut waiting. Only keen
# hears the third.
frames 998 200 5 177 990 200 5 177 500 200 5 100 1500 200 >talk.bin
expect_status 0 qplug ab keen.so dull.so talk.bin --json
expect_report '[.a_events, .b_events, .a_alone]' '[3,2,1]'
expect_status 0 qplug ab keen.so dull.so talk.bin --watch --json --html page.html
expect_report '[.samples, .disagreements]' '[4003,1]'
expect_report '.comparison | [.rule, .samples, .a_events, .b_events, .a_alone]' '["events",4,3,2,1]'
expect_match 'talk.bin\[2098\]' page.html

# Each file is a stream of its own.
frames 2 177 >short.bin
expect_status 0 qplug ab keen.so dull.so short.bin short.bin --watch --json
expect_report '.comparison | [.samples, .a_events]' '[2,0]'
