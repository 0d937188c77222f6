# shellcheck shell=bash source=test/cli/common.sh
# A pack that fails or is stopped says why, and leaves everything as it was.
. "${srcdir:?}/test/cli/common.sh"

need_feature PACK
cp "$srcdir/plugin/models/fashion_small.tflite" model.tflite
cp "$srcdir/plugin/models/fashion.labels" labels.txt
mkdir temporary out
export TMPDIR=$PWD/temporary
echo old >out/plugin.so
pack=(qplug pack model.tflite -o out/plugin.so)

expect_untouched() {
	expect_equal "$(ls -A temporary)$(ls -A out) $(cat out/plugin.so)" 'plugin.so old'
}

# fake_compiler NAME COMMANDS: it answers questions about its macros, and does this for the rest.
fake_compiler() {
	printf '#!/bin/sh\ncase "$*" in *-dM*) exec cc "$@" ;; esac\n%s\n' "$2" >"$1"
	chmod +x "$1"
}

expect_usage 'model is missing' qplug pack -o out/plugin.so
expect_usage '-o PLUGIN.so' qplug pack model.tflite
expect_usage 'go together' "${pack[@]}" --mean 1
expect_usage 'one value, or three' "${pack[@]}" --mean 1,2 --std 1
expect_usage '--std' "${pack[@]}" --mean 1 --std 0
expect_usage 'crop, squash or pad' "${pack[@]}" --resize zoom
expect_usage '6 or 2' "${pack[@]}" --abi 5

expect_error 'missing.tflite.*No such file' qplug pack missing.tflite -o out/plugin.so
expect_error 'labels.txt' qplug pack labels.txt -o out/plugin.so
expect_error 'missing.txt: No such file' "${pack[@]}" --labels missing.txt
expect_error 'Is a directory' "${pack[@]}" --labels out
expect_error 'limit for labels' "${pack[@]}" --labels /dev/zero
expect_error '3 labels.*10 classes' "${pack[@]}" --labels <(seq 3)
expect_error "no CPU path 'sse'" "${pack[@]}" --isa sse
expect_error 'only the CPU path portable' "${pack[@]}" --stages --isa avx2
expect_error 'nowhere' qplug pack model.tflite -o nowhere/plugin.so
TMPDIR=nowhere expect_error 'nowhere: cannot make a temporary folder' "${pack[@]}"

ln -s model.tflite alias.so
expect_error 'alias.so' qplug pack model.tflite -o alias.so
expect_error 'labels.txt' qplug pack model.tflite --labels labels.txt -o ./labels.txt
expect_same model.tflite "$srcdir/plugin/models/fashion_small.tflite"
expect_same labels.txt "$srcdir/plugin/models/fashion.labels"

expect_error "cannot run the C compiler 'no-such-cc'.*--cc" "${pack[@]}" --cc no-such-cc
expect_error 'not gcc or clang' "${pack[@]}" --cc true
expect_error 'builds for 32-bit Arm' "${pack[@]}" \
	--cc 'cc -w -U__x86_64__ -U__AARCH64EL__ -U__LP64__ -D__arm__ -U__SIZEOF_POINTER__ -D__SIZEOF_POINTER__=4'
expect_error 'failed: .*-fno-such-flag' "${pack[@]}" --cc 'cc -fno-such-flag'
fake_compiler 'broken cc' 'echo chatter; echo "x.c:1: error: no room"; echo more; exit 1'
expect_error 'failed: x.c:1: error: no room$' "${pack[@]}" --cc './broken cc'
fake_compiler idle 'exit 0'
expect_error 'cannot read what .* linked' "${pack[@]}" --cc ./idle
expect_untouched

# A signal also ends what the compiler has started.
ended() {
	[[ $(cut -d' ' -f3 "/proc/$1/stat" 2>/dev/null) != [RSD] ]]
}
# shellcheck disable=SC2016
fake_compiler slow 'touch "$TMPDIR/litter"; sleep 600 & echo $! >>sleepers; wait'
for signal in INT TERM; do
	rm -f sleepers
	env --default-signal "${pack[@]}" --cc ./slow &
	wait_for test -s sleepers
	kill -s "$signal" $!
	status=0
	wait $! || status=$?
	expect_equal "$status" $((128 + $(kill -l "$signal")))
	while read -r sleeper; do
		wait_for ended "$sleeper"
	done <sleepers
	expect_untouched
done

# A compiler that makes wrong code is found out before the plugin appears.
cat >wrong_cc <<'SCRIPT'
#!/bin/sh
for file; do
	case $file in *steps_portable*.c) sed -i 's/^\tqp_tuned_[a-z]*(.*/\t;/' "$file" ;; esac
done
exec cc "$@"
SCRIPT
chmod +x wrong_cc
expect_error 'portable path does not give the known answer.*not written' \
	qplug pack model.tflite --isa portable --cc "$PWD/wrong_cc" -o wrong.so
[[ ! -e wrong.so ]] || fail 'a wrong plugin was written'
