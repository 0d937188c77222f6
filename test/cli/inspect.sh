# shellcheck shell=bash source=test/cli/common.sh
# `qplug inspect` on plugins, on ELF files that cannot load here, and on other files.
. "${srcdir:?}/test/cli/common.sh"

fused=$builddir/plugin/models/fashion_small.so
staged=$builddir/plugin/models/fashion_staged.so
need_plugin "$fused"

qplug inspect "$fused" >table
expect_match "^sha256 +$(sha256sum <"$fused" | cut -c1-64)$" table
expect_match '^header +version 6,' table
expect_match '^CPU paths .*portable$' table
expect_match '^labels .*Trouser' table
expect_match '^output 0 +int8 +1x10 +0.00390625 +-128 ' table
expect_match '^ *0 +infer +3 +0 +0 +1x1x1 +the whole model$' table
expect_match 'SOFTMAX$' table

qplug inspect "$fused" --json >fused.json
expect_equal "$(jq -c '[.format, .version, .exports[0], .outputs[0].shape, .unloadable]' fused.json)" \
	'[1,6,"infer",[1,10],null]'
expect_equal "$(jq '.exports[1:] == [.steps[].export]' fused.json)" true
expect_equal "$(jq -r .source_sha256 fused.json)" \
	"$(sha256sum <"$srcdir/plugin/models/fashion_small.tflite" | cut -c1-64)"

expect_equal "$(qplug inspect "$staged" --json | jq -c '[.version, .form, (.exports | length)]')" \
	'[2,"staged",63]'
qplug inspect "$staged" >table
expect_match '^ *0 +main_dispatch_0 +- +- +0 +- +DEPTHWISE_CONV_2D: ' table

# set_bytes FILE OFFSET BYTES
set_bytes() {
	printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

strip -o stripped.so "$fused"
expect_equal "$(qplug inspect stripped.so --json | jq -c 'del(.sha256)')" "$(jq -c 'del(.sha256)' fused.json)"

# The header of a 32-bit big-endian shared object for PowerPC.
head -c 4096 /dev/zero >powerpc.so
set_bytes powerpc.so 0 '\177ELF\1\2\1'
set_bytes powerpc.so 16 '\0\3\0\24\0\0\0\1'
qplug inspect powerpc.so >table
expect_match '^ELF +32-bit big-endian ' table
expect_match '^cannot load ' table
expect_equal "$(qplug inspect powerpc.so --json | jq -c '[.elf.bits, .elf.big_endian]')" '[32,true]'
expect_error 'powerpc.so.*(32-bit|big-endian)' qplug call powerpc.so 0

# A model is known by its content.
cp "$srcdir/plugin/models/fashion_small.tflite" model.so
qplug inspect model.so >table
expect_match 'SOFTMAX' table

head -c 5000 "$fused" >cut.so
echo 'not a library' >text.so
: >empty.so
for bad in missing.so cut.so text.so empty.so "$work"; do
	expect_error "$bad" qplug inspect "$bad"
	expect_equal "$(cat stdout)" ''
done
expect_usage 'missing' qplug inspect
expect_usage 'too many' qplug inspect a.so b.so
