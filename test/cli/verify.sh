# shellcheck shell=bash source=test/cli/common.sh
# qplug verify passes sound plugins, and catches damaged weights, wrong code and the wrong model.
. "${srcdir:?}/test/cli/common.sh"

need_feature PACK
plugin=$builddir/plugin/models/fashion_small.so
model=$srcdir/plugin/models/fashion_small.tflite
need_plugin "$plugin"

expect_status 0 qplug verify "$plugin"
expect_match '^portable +ok: the known answer$' stdout
expect_status 0 qplug verify "$plugin" "$model"
expect_match '^portable +ok: .*64 samples' stdout
expect_status 0 qplug verify "$builddir/plugin/models/fashion_staged.so"

expect_usage 'plugin is missing' qplug verify
expect_usage 'plugin comes first' qplug verify "$model" "$plugin"
expect_error 'another model' qplug verify "$plugin" "$srcdir/plugin/models/fashion.tflite"

cp "$plugin" damaged.so
offset=$((16#$(nm damaged.so | sed -n 's/ r qp_constants$//p')))
printf damage | dd of=damaged.so bs=1 seek="$offset" conv=notrunc status=none
expect_error 'damaged.so.*constant' qplug verify damaged.so

# wrong_when CONDITION: builds a plugin whose last stage spoils its output in that case.
qplug pack "$model" --stages --emit-c c
cp c/stages_0.c stages.c
wrong_when() {
	sed "\$i if ($1) io->bindings[1][0] ^= 1;" stages.c >c/stages_0.c
	env -u CC -u MAKEFLAGS make -s -C c
}
wrong_when 1
expect_error 'known answer' qplug verify c/plugin.so
expect_match '^portable +FAILED' stdout
wrong_when 'io->bindings[0][0] == 127 && io->bindings[0][1] == 127'
expect_status 0 qplug verify c/plugin.so
expect_error 'on portable, sample 62 differs .* byte 0' qplug verify c/plugin.so "$model"
