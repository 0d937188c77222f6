#!/usr/bin/env bash
# The tree keeps the shape that docs/architecture.md describes.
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

# in_order PARENT FOLDER...: each uses only those before it.
in_order() {
	local parent=$1 folder later
	shift
	while (($#)); do
		folder=$1
		shift
		for later; do
			forbid "$folder comes before $later" "$parent/$later/" "$parent/$folder"
		done
	done
}

in_order plugin/pack support graph tflite ops passes program fused staged manifest toolchain
in_order loader base elf library model picture answer slot media source compare report host diff cli
forbid "pack.h stands alone" plugin/ plugin/pack/pack.h
forbid "only pack.h is included from outside" 'plugin/pack/.*/' loader include test/peers
forbid "kernels know nothing of the packer" plugin/pack/ plugin/kernels
forbid "tuned kernels include no plain one" plugin/kernels/plain/ plugin/kernels/{common,tuned,vector}

# expect_none RULE: fails if standard input has any lines.
expect_none() {
	if grep .; then
		echo "FAIL: $1"
		status=1
	fi
}

mapfile -t sources < <(find include loader plugin -name '*.[ch]')
expect_none "no header includes itself, even by way of others" < <(
	grep -oE '^#include ["<](loader|plugin|internal|qplug)/[^">]*' "${sources[@]}" |
		sed -E 's|^include/||; s/:#include ./ /' | tsort 2>&1 >/dev/null
)
# The installed headers stay in one folder, since programs name their paths.
expect_none "a folder has at most 20 C files" < <(
	dirname "${sources[@]}" | grep -vx include/qplug | sort | uniq -c | awk '$1 > 20'
)
expect_none "a shared struct is defined once" < <(
	grep -hoE '^struct qp(lug)?_[a-z_0-9]+ \{' "${sources[@]}" | sort | uniq -d
)
exit "$status"
