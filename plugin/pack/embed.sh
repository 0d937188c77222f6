#!/bin/sh
# embed.sh TOP FILE...: prints C that defines qp_kernel_files from these files under TOP.
set -eu
cd "$1"
shift

echo '#include "plugin/pack/emit.h"'
echo 'const struct qp_text_file qp_kernel_files[] = {'
for file; do
	bytes=$(wc -c <"$file")
	# Without include/, the top folder is the only include path that a plugin needs.
	echo "{ \"${file#include/}\", \"\""
	od -An -v -to1 "$file" | sed 's/ /\\/g; s/.*/"&"/'
	echo ", $bytes },"
done
echo '{ 0 } };'
