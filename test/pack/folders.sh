#!/usr/bin/env bash
# The packer's folders depend on each other in one order, and the rest of the tree sees only pack.h.
set -u
cd "${srcdir:?}" || exit
status=0

# forbid RULE PATTERN PATH...
forbid() {
	if grep -rnE --include='*.[ch]' "^#include \"$2" "${@:3}"; then
		echo "FAIL: $1"
		status=1
	fi
}

folders=(support graph tflite ops passes program fused staged manifest toolchain)
for i in "${!folders[@]}"; do
	for later in "${folders[@]:i+1}"; do
		forbid "${folders[i]} comes before $later" "plugin/pack/$later/" "plugin/pack/${folders[i]}"
	done
done
forbid "pack.h stands alone" plugin/ plugin/pack/pack.h
forbid "only pack.h is included from outside" 'plugin/pack/.*/' loader include test/peers
forbid "kernels know nothing of the packer" plugin/pack/ plugin/kernels
forbid "tuned kernels include no plain one" plugin/kernels/plain/ plugin/kernels/{common,tuned,vector}
exit "$status"
