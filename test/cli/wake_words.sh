#!/usr/bin/env bash
# Wake words through run and ab. Each sample's first feature is the model's score.
# shellcheck source=test/cli/ab_common.sh
source "${srcdir:?}/test/cli/ab_common.sh"
need_feature PACK

# plugin NAME FRAMES CUTOFF [WORD]
plugin() {
	"$builddir/test/cli/write_corner" "$1.tflite" "$2" 40 1 1
	echo "{\"version\": 2, \"wake_word\": \"${4:-Hey You}\", \"micro\": {\"probability_cutoff\": $3,
		\"sliding_window_size\": 3, \"feature_step_size\": 10}}" >"$1.json"
	qplug pack "$1.tflite" --sound "$1.json" --isa portable -o "$1.so"
}

# scores COUNT OCTAL: samples whose score is 1 for 177, 0.75 for 100 and 0 for 200.
scores() {
	head -c $(($1 * 40)) /dev/zero | tr '\0' "\\$2"
}

plugin keen 1 0.7
plugin dull 1 0.9
plugin slow 3 0.7
plugin other 1 0.7 Computer

# It fires at once, and again only after 100 low scores.
{ scores 150 177 && scores 99 200 && scores 5 177 && scores 1 200 && scores 3 177; } >talk.bin
scores 9 200 >quiet.bin
expect_status 0 qplug run keen.so talk.bin quiet.bin talk.bin --json
expect_equal "$(jq -r 'select(.event) | .input' stdout | xargs)" \
	'talk.bin[2] talk.bin[257] talk.bin[2] talk.bin[257]'
expect_status 0 qplug run dull.so quiet.bin talk.bin
expect_equal "$(<stdout)" $'quiet.bin: no event\ntalk.bin[2]: Hey You 1.00\ntalk.bin[257]: Hey You 1.00'

mkdir -p clips/hey_you clips/kitchen
for i in {1..8}; do
	scores 5 100 >"clips/hey_you/$i.bin"
done
expect_status 1 qplug ab keen.so dull.so clips --gate
expect_match 'both clips of the wake word and sound without it' stderr
scores 3598 200 >clips/kitchen/long.bin
expect_status 3 qplug ab keen.so dull.so clips --gate --json --html report.html
expect_report '[.samples, .hours, .a_misses.value, .b_misses.value, .verdict]' '[9,0.01,0,1,"a"]'
expect_report '.a_false_accepts.high | round' 369
expect_match 'Misses against false accepts' report.html
for i in {1..8}; do
	scores 5 100 && scores 200 200
done >clips/kitchen/radio.bin
expect_status 0 qplug ab dull.so keen.so clips/kitchen --json
expect_report '[.a_false_alone, .b_false_alone, .verdict]' '[0,8,"undecided"]'
expect_match 'No clip is in a folder named for the wake word' stderr
expect_status 3 qplug ab dull.so keen.so clips --gate
expect_match 'No verdict: one model misses more' stdout

# Few clips cannot prove a model deaf, but neither do they make it the better one.
expect_status 3 qplug ab keen.so dull.so clips/hey_you/1.bin clips/kitchen --gate --json
expect_report '[.a_false_alone, .b_misses.value, .verdict]' '[8,1,"undecided"]'
expect_match 'dull.so never hears' stderr
scores 5 177 >clips/hey_you/loud.bin
expect_status 0 qplug ab keen.so dull.so clips/hey_you/{1,2,3,loud}.bin clips/kitchen --json
expect_report .verdict '"undecided"'
expect_status 0 qplug ab keen.so dull.so clips/hey_you/loud.bin clips/kitchen --json
expect_report .verdict '"b"'

# A minute of floats, and then NaN. Such a file is no clip, whether it comes last or not.
{
	printf 'RIFF\x28\0\x40\0WAVEfmt \x10\0\0\0\3\0\1\0\x80\x3e\0\0\0\xfa\0\0\4\0\x20\0data\4\0\x40\0'
	head -c $((1 << 22)) /dev/zero
	printf '\xff\xff\xff\xff'
} >broken.wav
expect_error 'holds NaN' qplug ab keen.so dull.so broken.wav
expect_status 1 qplug ab keen.so dull.so quiet.bin broken.wav quiet.bin missing.bin quiet.bin --json
expect_report .samples 3
expect_status 1 qplug run keen.so quiet.bin broken.wav quiet.bin missing.bin broken.wav
expect_equal "$(<stdout)" $'quiet.bin: no event\nquiet.bin: no event'

expect_error "A listens for 'Hey You' and B for 'Computer'" qplug ab keen.so other.so clips

head -c 32000 /dev/zero >clips/kitchen/silence.pcm
expect_status 0 qplug ab keen.so slow.so clips/kitchen/silence.pcm --json
expect_report '[.samples, .rule, .hours * 3600, .disagreements]' '[1,"events",1,0]'
