#!/usr/bin/env bash
# Sound and sensor tables through the command: --sound, --hop, times, pipes and folders.
# shellcheck source=test/cli/run_common.sh
source "${srcdir:?}/test/cli/run_common.sh"

# plugin NAME ROWS COLUMNS [OPTION...]: it gives back its input, which is float if `scale` is 0.
plugin() {
	"$builddir/test/cli/write_corner" "$1.tflite" "$2" "$3" "$2" "$3" "${scale:-0.1}"
	qplug pack "$1.tflite" -o "$1.so" --isa portable "${@:4}"
}

# expect_live FILE LINES PLUGIN: the answers come while the pipe is still open.
expect_live() {
	rm -f pipe live && mkfifo pipe
	qplug run "$3" pipe >live &
	exec 3>pipe
	cat "$1" >&3
	wait_for grep -qs "^pipe\[$(($2 - 1))\] at " live
	exec 3>&-
	wait $!
}

plugin clip 49 40 --sound micro-speech
plugin sensor 20 2
expect_error 'frames of 40 int8 or float32 features' plugin wrong 20 2 --sound micro-speech
echo '{"version": 2, "wake_word": "Hi", "micro": {"probability_cutoff": 0.9,
	"sliding_window_size": 5, "feature_step_size": 10}}' >word.json
expect_error 'does not give one score' plugin wrong 3 40 --sound word.json
sed -i 's/"version": 2/"version": 1/' word.json
expect_error 'sliding_window_average_size' plugin wrong 3 40 --sound word.json

sed -i s/sliding_window_size/sliding_window_average_size/ word.json
"$builddir/test/cli/write_corner" newer.tflite 3 40 1 1
expect_status 0 qplug pack newer.tflite --sound word.json --emit-c newer
expect_match 'word.json is for version 1 .* takes 3 frames' stderr

head -c 38080 <(seq 20000) >sound.pcm
printf 'RIFF\xff\xff\xff\x7fWAVEfmt \x10\0\0\0\1\0\1\0\x80\x3e\0\0\0\x7d\0\0\2\0\x10\0data\0\0\0\x80' |
	cat - sound.pcm >sound.wav
expect_status 0 qplug run clip.so sound.wav --json
expect_equal "$(field .time)" 0.99,1.19
features=$(field '.outputs | tostring')
for file in sound.pcm sound.wav; do
	expect_status 0 qplug run clip.so - --json < <(cat $file)
	expect_equal "$(field '.outputs | tostring')" "$features"
	expect_live $file 2 clip.so
done
expect_status 0 qplug run clip.so sound.wav --json --hop 4
expect_equal "$(field .time)" 0.99,1.07,1.15
expect_error 'sound.wav: .*give the model with --sound' qplug run sensor.so sound.wav
expect_status 1 qplug run sensor.so sound.wav sound.wav
expect_equal "$(grep -c 'no front end' stderr)" 1

{ echo time,x,y && seq -f '%g,1,2.5' 101 140; } >log.csv
expect_status 0 qplug run sensor.so log.csv --json --hop 10
expect_equal "$(field .time)" 101,111,121
expect_equal "$(field '.outputs[0][:2] | tostring')" '[-118,-103],[-118,-103],[-118,-103]'
expect_live log.csv 2 sensor.so
mkdir logs && cp log.csv logs && cp log.csv logs/saved.TXT
expect_status 0 qplug run sensor.so logs/saved.TXT logs --json
expect_equal "$(field .input)" 'logs/saved.TXT[0],logs/saved.TXT[1],logs/log.csv[0],logs/log.csv[1]'
seq -f '12:00:%02g,1,99' 10 29 >loud.csv
expect_status 0 qplug run sensor.so loud.csv --json
expect_equal "$(field .time)" 12:00:10
expect_match 'channel 1 .* saturate' stderr
sed 1s/x,y/y,x/ log.csv >swapped.csv
expect_status 0 qplug run sensor.so swapped.csv
expect_match 'not in the order x, y, z' stderr
sed 30d log.csv >gap.csv
expect_error 'gap.csv: line 30 follows a gap' qplug run sensor.so gap.csv
expect_match '^gap.csv\[0\] at 101: ' stdout

# A float model takes the same files, and nothing is quantized on the way.
scale=0 plugin float_clip 49 40 --sound micro-speech
scale=0 plugin float_sensor 20 2
expect_status 0 qplug run float_sensor.so loud.csv --json
expect_equal "$(field '.outputs[0][:2] | map(. + 0) | tostring')" '[1,99]'
expect_no_match saturate stderr
# Each window is standardized by itself: 1 to 20 have a deviation of 5.766, and a constant gives 0.
seq -f '%g,9.81' 40 >ramp.csv
for input in ramp.csv -; do
	expect_status 0 qplug run float_sensor.so $input --standardize --hop 10 --json <ramp.csv
	expect_equal "$(field '.outputs[0] | .[0, 1, 38] * 1e4 | round')" -16475,0,16475,-16475,0,16475,-16475,0,16475
done
expect_error 'sound.wav: --standardize is for tables' qplug run clip.so sound.wav --standardize
plugin one_row 1 2
expect_error 'needs a window of several rows' qplug run one_row.so ramp.csv --standardize
expect_status 0 qplug ab float_sensor.so float_sensor.so log.csv
expect_match 'agree when all their values are equal' stdout
expect_status 0 qplug ab float_sensor.so sensor.so log.csv --json
expect_equal "$(tail -n 1 stdout | jq -c '[.samples, .disagreements]')" '[2,0]'
expect_status 0 qplug run float_clip.so sound.wav --json
expect_equal "$(field '.outputs[0] | map(. * 25.6 | round | (. * 256 + 333) / 666 - 128 | floor |
	[., 127] | min) | [.] | tostring')" "$features"
expect_status 0 qplug ab float_clip.so clip.so sound.wav --json
expect_equal "$(tail -n 1 stdout | jq .samples)" 2

# What lies beside a model's inputs is passed over.
mkdir folder && cp sound.wav log.csv folder
expect_status 0 qplug run clip.so folder
expect_no_match csv stdout
samples 1 >folder/sample.bin
expect_status 0 qplug run model.so folder
expect_equal "$(wc -l <stdout)" 1
