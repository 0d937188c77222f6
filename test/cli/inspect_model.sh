# shellcheck shell=bash source=test/cli/common.sh
# `qplug inspect` on .tflite files.
. "${srcdir:?}/test/cli/common.sh"

need_feature PACK
need_program jq
model=$srcdir/plugin/models/fashion.tflite

expect_status 0 qplug inspect "$model"
expect_match '^ ?0  DEPTHWISE_CONV_2D +1x48x48x8 +165888 +[0-9]+$' stdout
expect_match '^input 0 +int8 +1x96x96x1 ' stdout
expect_match '^quantization +int8, weights scaled per channel$' stdout
expect_match '^packs +yes$' stdout
expect_match '^reference +TFLite Micro$' stdout
expect_match '^arithmetic +tflm-2026-09 and tflm-2026-10 give the same bytes$' stdout

expect_status 0 qplug inspect "$model" --json
expect_equal "$(jq -c '[.packs, .blockers, .scheme, .outputs[0].shape]' stdout)" '[true,[],"int8",[1,10]]'
expect_equal "$(jq '.macs == ([.layers[].macs] | add)' stdout)" true
expect_equal "$(jq -r .source_sha256 stdout)  -" "$(sha256sum <"$model")"

head -c 100000 "$model" >cut.tflite
expect_error '^qplug.*cut.tflite: the model is cut short' qplug inspect cut.tflite
truncate -s 2G cut.tflite
expect_error 'cut.tflite: .*limit of 256 MiB' qplug inspect cut.tflite
echo '<!DOCTYPE html>' >page.tflite
expect_error 'page.tflite: not a TFLite model: it is a web page' qplug inspect page.tflite

if [[ ! -d ${QPLUG_MODELS:-}/refuse ]]; then
	skip 'the published models of other kinds: QPLUG_MODELS lacks them'
fi
while read -r name packs scheme; do
	expect_status 0 qplug inspect "$QPLUG_MODELS/refuse/$name.tflite"
	expect_match "^quantization +$scheme" stdout
	expect_match "^packs +$packs\$" stdout
	[[ $packs == yes ]] || expect_match '^blocker +operators? [0-9]' stdout
done <<-EOF
	float yes float32
	fused_lstm yes int8
	int16 yes 16-bit activations
	legacy_uint8 yes legacy uint8
	stateful yes int8
	vela no int8
	weights_only yes weights only
EOF
expect_match '^reference +widened weights$' stdout
expect_match '^note +LiteRT also quantizes the activations' stdout
expect_no_match '^reference +TFLite Micro' stdout
