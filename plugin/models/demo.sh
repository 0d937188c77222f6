#!/usr/bin/env bash
# What `./bootstrap demo` shows. Runs in the build folder, and leaves its files in demo/ there.
set -euo pipefail

models=$(dirname -- "$(realpath -- "$0")")
PATH=$PWD:$PATH
export XDG_CACHE_HOME=$PWD/demo/cache

heading() {
	printf '\n== %s\n' "$*"
}

show() {
	echo "\$ $*"
	"$@"
}

# await COUNT PATTERN: until that many lines of the stream's log match.
await() {
	local deadline=$((SECONDS + 60))
	until (($(grep -c "$2" stream.log) >= $1)); do
		((SECONDS < deadline)) || { echo "the stream did not answer" >&2 && exit 1; }
		sleep 0.05
	done
}

# Sends a frame, replaces the model, and sends the frame again.
camera() {
	cat logs/frame.gray
	await 1 '^-'
	echo "\$ cp fashion.tflite new.tflite && mv new.tflite live.tflite" >&2
	cp fashion.tflite new.tflite && mv new.tflite live.tflite
	await 1 'swapped'
	cat logs/frame.gray
}

rm -rf demo
mkdir demo
cd demo
cp -r "$models"/{pictures,logs,*.labels,*.tflite} .
labels=(--labels fashion.labels)

heading "Classify clothes, straight from a .tflite file"
show qplug run fashion.tflite pictures/*.png "${labels[@]}"

if [[ -f ${QPLUG_MODELS:-}/person_detect.tflite ]]; then
	heading "Look for people in photographs with TFLite Micro's person_detect"
	cp "$QPLUG_MODELS/person_detect.tflite" .
	show qplug run person_detect.tflite pictures/*.jpg --labels person_detect.labels
fi

heading "Which model is better? Both take Fashion-MNIST's 10,000 test pictures"
"$models/unpack_test_pictures.pl"
show qplug ab fashion_small.tflite fashion.tflite test-pictures "${labels[@]}" --html report.html
echo "The report, with plots, is $PWD/report.html"

heading "Where does a board go wrong? This log comes from firmware with a faulty kernel"
show qplug diff fashion_small.tflite pictures/pullover.png --against logs/serial.txt || (($? == 3))

heading "Swap the small model for the large one in mid-stream. The camera sees an ankle boot"
cp fashion_small.tflite live.tflite
: >stream.log
serve=(qplug run live.tflite - --pixels 28x28:gray "${labels[@]}" --watch)
echo "\$ camera | ${serve[*]}"
camera | "${serve[@]}" 2>&1 | tee stream.log

heading "To try your own model, start at $(realpath -- "$models/../../docs/guides/README.md")"
