#!/usr/bin/env bash
# The cache packs once, never gives a stale or damaged plugin, and is never needed for an answer.
# shellcheck source=test/cli/cache_common.sh
source "${srcdir:?}/test/cli/cache_common.sh"
run=(qplug run row.tflite in.bin --json --cc ./slow-cc --isa portable)
mkdir temporary
export TMPDIR=$work/temporary

expect_answer() {
	expect_report .outputs '[[1,2,3,4]]' "$@"
}

# Eight at once pack once.
touch hold
for i in {1..8}; do "${run[@]}" >"$i.out" 2>"$i.err" & done
all_wait() { [[ $(cat ./*.err | grep -c 'another process') == 7 ]]; }
wait_for all_wait
rm hold
wait
for i in {1..8}; do expect_answer "$i.out"; done
expect_equal "$(wc -l <links) $(entries) $(stat -c %a "$cache" "$cache"/* | xargs)" '1 1 700 600'
expect_cached "${run[@]}"
entry=$(echo "$cache"/*)
cp -p "$entry" sound

# Each kind of damage.
flip() { printf '\125\252' | dd of="$entry" bs=1 seek="$1" conv=notrunc status=none; }
as_folder() { rm "$entry" && mkdir -p "$entry/inner" "$entry.part/inner"; }
as_pipe() { rm "$entry" && mkfifo "$entry"; }
for damage in "truncate -s 0 $entry" "truncate -s -1 $entry" 'flip 4100' as_folder as_pipe \
	"chmod go+w $entry"; do
	$damage
	expect_packs "${run[@]}"
	expect_answer
	expect_same "$entry" sound
	expect_equal "$(entries)" 1
done

# A change of anything that decides the plugin misses. A failing compiler shows that cheaply.
expect_miss() {
	expect_status 1 "$@"
	expect_match "slow-cc' failed" stderr
}
touch refuse
mkdir elsewhere bin
cp row.tflite elsewhere/
expect_cached qplug run elsewhere/row.tflite "${run[@]:3}"
cp row.tflite renamed.tflite
expect_miss qplug run renamed.tflite "${run[@]:3}"
corner elsewhere/row.tflite 2 2
expect_miss qplug run elsewhere/row.tflite "${run[@]:3}"
for option in --name=other --stages --abi=2 --output=values --arithmetic=tflm-2026-10; do
	expect_miss "${run[@]}" "$option"
done
expect_miss env CPATH=. "${run[@]}"
cp slow-cc bin/as
expect_miss env PATH="$PATH:$work/bin" "${run[@]}"
cp "$(unwrapped_qplug)" rebuilt
expect_miss env LD_LIBRARY_PATH="$builddir/.libs" ./rebuilt "${run[@]:1}"
echo >>slow-cc
expect_miss "${run[@]}"
expect_equal "$(entries)" 1
rm refuse

# Labels count by their contents, and the packer's notes come each time.
printf 'a\nb\nc\ncaf\xe9\n' >labels.txt
for expect in expect_packs expect_cached; do
	$expect "${run[@]}" --labels labels.txt
	expect_match 'row.tflite: .*Windows-1252' stderr
	expect_report '.top[0].label' '"café"'
done
touch -r labels.txt stamp
printf 'a\nb\nc\ncafe\n' >labels.txt
touch -r stamp labels.txt
expect_packs "${run[@]}" --labels labels.txt
expect_report '.top[0].label' '"cafe"'
expect_packs "${run[@]}" --labels <(printf 'a\nb\nc\npiped\n')
expect_report '.top[0].label' '"piped"'
expect_equal "$(entries)" 3

# What a killed pack left goes, and so does what was used longest ago. Strangers stay.
rm -r "$cache"
expect_packs "${run[@]}"
entry=$(echo "$cache"/*)
touch hold
rm -f held
"${run[@]}" --name killed 2>/dev/null &
wait_for test -e held
kill -KILL $!
wait $! 2>/dev/null || true
rm hold
expect_match '\.part$' <(ls "$cache")
old=$cache/$(printf %064d 1) recent=$cache/$(printf %064d 2)
(umask 077 && truncate -s 600K "$old" "$recent" "$cache/notes.txt")
touch -d '3 days ago' "$entry"
touch -d '2 days ago' "$old"
touch -d '1 day ago' "$recent"
expect_cached "${run[@]}"
QPLUG_CACHE_MIB=1 expect_packs "${run[@]}" --name new
[[ -e $entry && -e $recent && -e $cache/notes.txt && ! -e $old ]] || fail "kept: $(ls -l "$cache")"
expect_equal "$(entries)" 4
chmod 777 "$cache"
expect_cached "${run[@]}"
expect_equal "$(stat -c %a "$cache")" 700

# Without a usable cache there is still an answer.
expect_unkept() {
	expect_packs env "${@:2}" "${run[@]}"
	expect_answer
	expect_match "not kept.*$1" stderr
}
export CCACHE_DISABLE=1
expect_unkept 'absolute path' -u HOME XDG_CACHE_HOME=relative
expect_unkept 'Not a directory' XDG_CACHE_HOME="$work/in.bin"
expect_unkept QPLUG_CACHE_MIB QPLUG_CACHE_MIB=0
mkdir -p closed/qplug
if ((EUID)); then chmod 500 closed/qplug; else chown 1 closed/qplug; fi
expect_unkept closed/qplug XDG_CACHE_HOME="$work/closed"
expect_packs env -u XDG_CACHE_HOME HOME="$work/home" "${run[@]}"
expect_equal "$(find home/.cache/qplug closed -type f | wc -l)" 1
[[ ! -e relative ]] || fail "a relative XDG_CACHE_HOME was used"
