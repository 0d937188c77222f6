#!/usr/bin/env bash
# qplug diff A B, and the pictures that a float model borrows from its twin.
# shellcheck source=test/diff/common.sh
source "${srcdir:?}/test/diff/common.sh"

noise $((64 * 20)) >frames.bin
frames=(frames.bin --pixels 8x8:gray)
twin float
twin int8 int8

# A float input's range is never guessed.
expect_error 'float.so: nothing in the model says.*--mean 0 --std 255' qplug run float.so "${frames[@]}"
expect_status 0 qplug ab float.so int8.so "${frames[@]}" --html ab.html
expect_match '^A states no preparation for pictures, so it took the real values that B' stdout
expect_match 'A states no preparation' ab.html
expect_status 0 qplug ab int8.so float.so "${frames[@]}" --json
expect_json '.b_borrowed_picture and (.a_borrowed_picture | not) and .largest_differences[0].difference < 0.03'

expect_status 0 qplug diff float.so int8.so "${frames[@]}" --json
expect_json '.samples == 20 and .reference == "a" and .a_borrowed_picture and .unpaired == []'
expect_json '[.layers[].kind] == ["INPUT", "CONV_2D", "CONV_2D", "CONV_2D", "SUB", "FULLY_CONNECTED", "SOFTMAX"]'
# The borrowed values are the twin's to the bit. Half of the ReLU's values are zero, and none saturates.
expect_json '.layers[0].rms_error == 0 and .layers[1].saturated == 0 and all(.layers[1:][]; .alone_db > 25)'
# Rounding to steps of 1/32 has this error; the layer before adds a little.
expect_json '.layers[3].rms_error * 32 * (12 | sqrt) | . > 1 and . < 1.2'
tail -1 stdout | jq -c .layers >layers

# Neither the order, nor threads, nor whose values the inputs are, changes a figure.
expect_status 0 qplug diff int8.so float.so "${frames[@]}" --json --threads 1
expect_json ".reference == \"b\" and .layers == $(cat layers)"
qplug run int8.so "${frames[@]}" --save-input raw.bin -o /dev/null
expect_status 1 qplug diff float.so int8.so raw.bin
expect_match 'say whose they are with --inputs-of' stderr
expect_status 0 qplug diff float.so int8.so - --inputs-of B --json <raw.bin
expect_json ".inputs_of == \"b\" and .layers == $(cat layers)"

head -c 256 /dev/zero | tr '\0' '\377' >nan.bin
expect_status 0 qplug diff float.so int8.so nan.bin --inputs-of A
expect_match '^No cost can be told' stdout

# A stated preparation is kept, even a wrong one.
expect_status 0 qplug diff float.tflite int8.so "${frames[@]}" --mean 0 --std 128 --json
expect_json '(.a_borrowed_picture | not) and .costliest[0].kind == "INPUT"'

# A spoiled scale is blamed on its own layer, and on none of those that read it.
for spoiling in narrow coarse; do
	twin $spoiling int8 named $spoiling
	expect_status 0 qplug diff float.so $spoiling.so "${frames[@]}" --json
	expect_json '.costliest[0].operator == 2 and .costliest[0].alone_db < 15 and .costliest[1].alone_db > 25'
	expect_json ".layers[4].snr_db < 15 and (.layers[3].saturated > 0.3) == (\"$spoiling\" == \"narrow\")"
done
expect_status 0 qplug diff float.so narrow.so "${frames[@]}" --html page.html
grep -A1 '^The layers that cost most' stdout >costliest
expect_match 'operator 2 \(CONV_2D\), tensor 6: .* of its values saturated' costliest
expect_match '<h1>The layer that costs most is operator 2 \(CONV_2D\)' page.html
expect_match "<circle class='loss'" page.html
expect_match '&#60;b&#62;right' page.html
expect_no_match '<b>right' page.html

# Converters add, split and reorder operators. With no names to go by, SUB stays unpaired: its twin
# might have taken in the operator that follows.
twin converted int8 ports swapped
twin unfused unfused extra
expect_status 0 qplug diff unfused.so converted.so "${frames[@]}" --json
expect_json '[.layers[] | [.reference.operator, .operator]] == [[null, null], [0, 1], [3, 2], [2, 3], [7, 6], [8, 7]]'
expect_json 'all(.layers[]; (.alone_db // 99) > 25) and [.unpaired[] | .model, .kind] == ["a", "SUB", "a", "MAXIMUM", "b", "SUB"]'
expect_json '[.layers[] | select(.follows_unpaired).kind] == ["FULLY_CONNECTED"]'

# Branches that only names tell apart are not guessed.
twin sum sum named
twin sum_unnamed int8 sum swapped
twin sum_named int8 sum swapped named
expect_status 0 qplug diff sum.so sum_unnamed.so "${frames[@]}"
expect_equal "$(sed -n '/^With no partner/,/^$/p' stdout | grep -c CONV_2D)" 4
expect_status 0 qplug diff sum.so sum_named.so "${frames[@]}" --json
expect_json '.unpaired == [] and all(.layers[2:4][]; .name == .reference.name and .alone_db > 40)'

# Nor are inputs that a converter has put in another order.
twin two two
twin two_swapped int8 two swapped
expect_error 'two.so: its input .first. is number 0, but 1 in' qplug diff two.so two_swapped.so frames.bin --inputs-of B

twin int16 int16
expect_status 0 qplug diff int8.so int16.so "${frames[@]}" --json
expect_json '.reference == "b" and .b_borrowed_picture and all(.layers[1:][]; .alone_db > 25)'
twin uint8 uint8
expect_status 0 qplug diff float.so uint8.so "${frames[@]}" --json
expect_json '(.layers | length) == 7 and all(.layers[1:][]; .alone_db > 25 and .snr_db > 25)'

# State carries within a file, so a second copy of it changes nothing.
twin float_state state
twin int8_state int8 state
expect_status 0 qplug diff float_state.so int8_state.so "${frames[@]}" --json
expect_json '.unpaired == [] and .layers[1].kind == "READ_VARIABLE" and all(.layers[2:][]; .snr_db > 20)'
once=$(jq -c .layers stdout)
expect_status 0 qplug diff float_state.so int8_state.so frames.bin "${frames[@]}" --json
expect_json ".samples == 40 and .layers == $once"
expect_status 0 qplug diff float_state.so int8_state.so "${frames[@]}" --json --independent
expect_json ".layers != $once"

# Strangers get no table, and no page.
twin retrained int8 retrained
expect_error 'not twins: . of 4 layers with weights give unrelated' qplug diff float.so retrained.so "${frames[@]}" --html none.html
[[ ! -s stdout && ! -e none.html ]] || fail "strangers got a report"
fashion=$builddir/plugin/models/fashion
need_plugin "$fashion.so"
expect_error 'not twins: input 0 has 64 values' qplug diff float.so "${fashion}_staged.so" "${frames[@]}"
expect_error 'fashion.so: a fused plugin.*give its .tflite file' qplug diff float.so "$fashion.so" "${frames[@]}"
expect_usage 'INPUT' qplug diff float.so frames.bin

# A plugin of 0.1.0 does not say how its layers connect.
if [[ $(uname -m) == x86_64 ]]; then
	noise 784 >large.bin
	stored=$srcdir/test/released/0.1.0/staged.so
	expect_status 0 qplug diff "$stored" "$stored" large.bin --json
	expect_json '.unpaired == [] and .costliest == [] and (.layers | length) > 3'
fi
