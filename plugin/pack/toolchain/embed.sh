#!/bin/sh
# embed.sh TOP: prints C that defines qp_kernel_files from the kernel sources under TOP.
set -eu
cd "$1"
# The order of the files is the order of linking.
LC_ALL=C

echo '#include "plugin/pack/toolchain/emit.h"'
echo 'const struct qp_text_file qp_kernel_files[] = {'
for file in include/qplug/abi.h plugin/kernels/*/*.[ch] plugin/kernels/*/*/*.h; do
	[ -e "$file" ] || continue
	bytes=$(wc -c <"$file")
	# Without include/, the top folder is the only include path that a plugin needs.
	echo "{ \"${file#include/}\", \"\""
	od -An -v -to1 "$file" | sed 's/ /\\/g; s/.*/"&"/'
	echo ", $bytes },"
done
echo '{ 0 } };'
