# shellcheck shell=bash
# What the tests of `qplug run` share: model.so takes 28x28 grey pictures and gives ten scores.
# shellcheck source=test/cli/common.sh
source "${srcdir:?}/test/cli/common.sh"

need_program jq
need_plugin "$builddir/plugin/models/fashion_small.so"
cp "$builddir/plugin/models/fashion_small.so" model.so

# samples COUNT: that many different raw samples.
samples() {
	head -c $(($1 * 784)) <(seq 1 $(($1 * 784)) | sed 's/7/\xc7/g; s/3/\x83/g; s/1/\x7f/g')
}

# npy_header TYPE SHAPE [FORTRAN_ORDER]
npy_header() {
	printf '\x93NUMPY\1\0\166\0%-117s\n' "{'descr': '$1', 'fortran_order': ${3:-False}, 'shape': ($2), }"
}

# field FILTER: of each line that the last expect_ command printed, joined by commas.
field() {
	jq -r "$1" stdout | paste -sd,
}

unfinished_files() {
	find . -name '.qplug-*' | grep .
}
