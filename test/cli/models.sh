#!/usr/bin/env bash
# The plugins that make builds give TFLite Micro's recorded outputs, on every path this CPU can run.
# shellcheck source=test/cli/common.sh
source "${srcdir:?}/test/cli/common.sh"
plugins=$builddir/plugin/models
need_plugin "$plugins/fashion.so"
need_feature PICTURES
need_program jq

# check PLUGIN EXPECTED INPUT...
check() {
	local plugin=$plugins/$1.so expected=$2 isa
	shift 2
	for isa in $(qplug inspect "$plugin" --json | jq -r '.isas[]'); do
		if qplug run "$plugin" "$@" --isa "$isa" -o outputs.bin >/dev/null 2>stderr; then
			expect_same outputs.bin "$expected"
		else
			[[ $isa != portable ]] || fail "$(cat stderr)"
			expect_match 'CPU cannot run' stderr
			skip_part "$isa, which this CPU lacks"
		fi
	done
}

# check_built_in PLUGIN MODEL SIDE: on the inputs that test/peers/record_models.py describes.
check_built_in() {
	head -c $((16 * $3 * $3)) "$srcdir/plugin/models/fashion.tflite" >noise.bin
	check "$1" "$srcdir/test/cli/recorded/$2.bin" noise.bin "$srcdir"/plugin/models/pictures/*.png
}

check_built_in fashion fashion 96
check_built_in fashion_staged fashion 96
check_built_in fashion_small fashion_small 28

expected=${QPLUG_MODELS:-}/expected/person_detect
if [[ -f $expected.in.bin ]]; then
	need_plugin "$plugins/person_detect.so"
	check person_detect "$expected.out.bin" "$expected.in.bin"
	check person_detect_linked_llvm "$expected.out.bin" "$expected.in.bin"
else
	skip_part "person_detect, whose expected outputs are not in QPLUG_MODELS"
fi
