#!/usr/bin/env bash
# ab and diff on published float models and their int8 conversions.
# shellcheck source=test/diff/common.sh
source "${srcdir:?}/test/diff/common.sh"
need_feature PICTURES
models=${QPLUG_MODELS:-}
[[ -n $models && -d $models/float ]] || skip "QPLUG_MODELS has no float models"
pictures=("$srcdir"/plugin/models/pictures/*.jpg)

for name in resnet8 vww; do
	qplug pack "$models/float/${name}_float.tflite" --stages -o float.so
	qplug pack "$models/$name.tflite" --stages -o int8.so
	cp float.so "${name}_float.so"
	expect_status 0 qplug ab float.so int8.so "${pictures[@]}" --json
	expect_json '.a_borrowed_picture and .disagreements == 0'
	expect_status 0 qplug diff float.so int8.so "${pictures[@]}" --json
	expect_json '.unpaired == [] and all(.layers[]; .tensor == .reference.tensor and .bias_misfit == null and (.alone_db // 99) > 12)'
done

# spoil MODEL SCALE COUNT STEP: writes spoiled.tflite, in which COUNT scales, from the one with those
# bits on, are 4^STEP times as large. A float's last byte is most of its exponent.
spoil() {
	local offset byte
	cat "$models/$1.tflite" >spoiled.tflite
	offset=$(od -Ad -v -w4 -tx4 spoiled.tflite | awk -v bits="$2" '$2 "" == bits { print $1 + 0 }')
	for byte in $(seq $((offset + 3)) 4 $((offset + 4 * $3))); do
		edit_byte spoiled.tflite "$byte" "+ $4"
	done
}

# Only the third tensor that vww computes has this scale.
spoil vww 3d0bcd0a 1 -2
expect_status 0 qplug diff float.so spoiled.tflite "${pictures[@]}" --json
expect_json '.costliest[0] | .tensor == 60 and .saturated > 0.1'
# The next layer's bias was made for the old scale, so it is wrong too.
expect_json '.costliest[1] | .tensor == 61 and (.bias_misfit - 16 | fabs) < 0.01'

# This scale costs its own layer little, but ruins the biases of two others.
spoil resnet8 3d5a0e38 1 1
expect_status 0 qplug diff resnet8_float.so spoiled.tflite "${pictures[@]}" --json
expect_json '[.costliest[].tensor] == [29, 30, 32] and .costliest[0].alone_db > 30'
# Wrong weights leave the layer before blameless.
spoil resnet8 3ba873cc 16 1
expect_status 0 qplug diff resnet8_float.so spoiled.tflite "${pictures[@]}"
grep -A1 '^The layers that cost most' stdout >costliest
expect_match 'tensor 23: .* that its weights have' costliest

lstm=("$models/integer/lstm.tflite" "$models/integer/expected/lstm.in.bin")
qplug pack "${lstm[0]}" --stages -o lstm.so
qplug run lstm.so "${lstm[1]}" --dump recurrent -o /dev/null
expect_status 0 qplug diff lstm.so "${lstm[1]}" --against recurrent

qplug run int8.so "${pictures[0]}" --dump dump
expect_status 0 qplug diff int8.so "${pictures[0]}" --against dump
change_byte dump/*_tensor71.npy -1
expect_status 3 qplug diff int8.so "${pictures[0]}" --against dump --json
expect_json '.tensor == 71 and .operator == 13 and .differing == 1'
