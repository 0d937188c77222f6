# shellcheck shell=bash source=test/cli/common.sh
# The example host, `qplug call` and `qplug run` give the same bytes for one plugin.
. "${srcdir:?}/test/cli/common.sh"

plugin=$builddir/plugin/models/fashion_small.so
need_plugin "$plugin"

$CC -std=c11 -Wall -Wextra -Werror -I"$srcdir/include" "$srcdir/docs/examples/dlopen_host.c" \
	-o host -ldl
qplug inspect "$plugin" --json >plugin.json
input=$(jq '.inputs[0].shape | reduce .[] as $n (1; . * $n)' plugin.json)
scratch=$(jq .scratch_bytes plugin.json)

# Three unlike samples.
head -c $((3 * input)) "$srcdir/plugin/models/fashion.tflite" >samples.bin
qplug run "$plugin" samples.bin -o run.bin >/dev/null
expect_equal "$(od -An -v -w10 -tx1 run.bin | sort -u | wc -l)" 3

./host "$plugin" "$input" 10 "$scratch" <samples.bin >host.bin
expect_same host.bin run.bin
qplug call "$plugin" infer --in samples.bin --out 30:call.bin --out $((2 * scratch)):/dev/null \
	--workgroups 2 --threads 2
expect_same call.bin run.bin

expect_error "bindings take $input, 10 and $scratch bytes" \
	qplug call "$plugin" infer --in samples.bin --out 29:call.bin --out "$scratch:/dev/null"
expect_error 'sizes are wrong' ./host "$plugin" "$input" 9 "$scratch" <samples.bin
expect_error 'inside a sample' ./host "$plugin" "$input" 10 "$scratch" <<<short
expect_error 'not 6' ./host "$builddir/plugin/models/fashion_staged.so" 1 1 1
expect_error 'missing.so' ./host ./missing.so 1 1 1
