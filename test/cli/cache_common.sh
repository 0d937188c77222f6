# shellcheck shell=bash
# What the tests of models in place of plugins share. The models are tiny, so that they pack fast.
# shellcheck source=test/cli/live_common.sh
source "${srcdir:?}/test/cli/live_common.sh"
need_feature PACK
cache=$XDG_CACHE_HOME/qplug

# corner FILE ROWS COLUMNS: a model that gives back that corner of 3 rows of 4 bytes.
corner() {
	"$builddir/test/cli/write_corner" "$1" 3 4 "$2" "$3"
}

corner row.tflite 1 4
printf '\1\2\3\4\5\6\7\10\11\12\13\14' >in.bin

# expect_packs COMMAND..., expect_cached COMMAND...: it succeeds, with or without packing.
expect_packs() {
	expect_status 0 "$@"
	expect_match 'packing for this CPU' stderr
}

expect_cached() {
	expect_status 0 "$@"
	expect_no_match 'packing' stderr
}

entries() {
	find "$cache" -mindepth 1 | wc -l
}

# A compiler that logs each link. While the file `hold` exists, it waits; with `refuse`, it fails.
cat >slow-cc <<END
#!/bin/sh
[ ! -e "$work/hold" ] || touch "$work/held"
while [ -e "$work/hold" ]; do sleep 0.02; done
[ ! -e "$work/refuse" ] || exit 1
case "\$*" in *-shared*) echo >>"$work/links" ;; esac
exec cc "\$@" -O0
END
chmod +x slow-cc
