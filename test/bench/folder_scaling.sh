#!/usr/bin/env bash
# folder_scaling.sh QPLUG PLUGIN PICTURE: times runs over 10,000 and 100,000 copies in one folder.
set -euo pipefail
[[ $# == 3 ]] || { echo "usage: $0 QPLUG PLUGIN PICTURE" >&2 && exit 2; }
qplug=$1 plugin=$2 picture=$3
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

made=0
for count in 10000 100000; do
	for (( ; made < count; made += 500)); do
		mapfile -t names < <(seq $made $((made + 499)))
		tee "${names[@]/#/$folder/}" <"$picture" >/dev/null
	done
	TIMEFORMAT="$count pictures: %R s, and of processor time %U s + %S s in the kernel"
	for _ in 1 2; do
		time "$qplug" run "$plugin" "$folder" --json >/dev/null
	done
done
