#!/usr/bin/env bash
# run.sh SECONDS TARGET...: runs libFuzzer programs in the build folder, one after another.
# A target NAME keeps its corpus in NAME.corpus. In this script's folder, NAME.seeds.sh may fill
# that corpus, and NAME.dict may list words of the format.
set -euo pipefail
here=$(dirname -- "$0")
seconds=$1
shift

for target; do
	name=${target##*/}
	options=(-max_total_time="$seconds" -timeout=20 -artifact_prefix="$target-" -print_final_stats=1)
	mkdir -p "$target.corpus"
	[[ ! -e $here/$name.seeds.sh ]] || bash "$here/$name.seeds.sh" "$target.corpus"
	[[ ! -e $here/$name.dict ]] || options+=(-dict="$here/$name.dict")
	echo "fuzzing $name for $seconds s; the log is $target.log"
	if ! "./$target" "${options[@]}" "$target.corpus" >"$target.log" 2>&1; then
		tail -n 60 "$target.log"
		exit 1
	fi
	grep '^Done' "$target.log"
done
