#!/usr/bin/env bash
# The commands in docs/deploying.md work, and give what it says. They download arm64 packages.
# shellcheck source=test/cli/common.sh
source "${srcdir:?}/test/cli/common.sh"
need_program aarch64-linux-gnu-gcc
need_program qemu-aarch64
need_feature PICTURES
need_plugin "$builddir/plugin/models/fashion.so"
page=$srcdir/docs/deploying.md

blocks() {
	sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$page"
}

# The top of the source, as the page expects it.
for entry in "$srcdir"/*; do
	[[ $entry == */build || $entry == */build-pi ]] || ln -s "$entry" .
done
ln -s "$builddir" build
mkdir build-pi
blocks c >build-pi/host.c
blocks sh >recipe.sh
expect_status 0 env -u CC -u MAKEFLAGS bash -euo pipefail recipe.sh
cd build-pi

test -s pc.bin
for cpu in cortex-a53 cortex-a72 cortex-a76; do
	expect_same pc.bin $cpu.bin
done
expect_equal "$(grep ' runs on ' ../stderr)" "$(grep -o 'fashion runs on [a-z]*' "$page")"

cd stage/usr/local
expect_equal "$(find . -type f -executable ! -name '*.la' | sed 's/\.so.*//' | sort | xargs)" \
	"./lib/libqplug ./lib/qplug/qplug-trial"
aarch64-linux-gnu-objdump -p lib/libqplug.so lib/qplug/qplug-trial >"$work/headers"
expect_equal "$(sed -n 's/ *NEEDED *\(lib[a-z]*\).*/\1/p' "$work/headers" | sort -u | xargs)" \
	"libc libelf libffi libjansson libm libnettle"
if grep -qx 'VERSION_ID="12"' /etc/os-release; then
	newest=$(grep -o 'GLIBC_[0-9.]*' "$work/headers" | sort -V | tail -n 1)
	expect_match "needs glibc ${newest#GLIBC_} or later" "$page"
fi
