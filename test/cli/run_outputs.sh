#!/usr/bin/env bash
# Output files appear whole or not at all, and never in place of an input.
# shellcheck source=test/cli/run_common.sh
source "${srcdir:?}/test/cli/run_common.sh"

samples 300 >in.bin
qplug run model.so in.bin -o expected.bin
echo precious >old.bin

expect_nothing_changed() {
	expect_equal "$(cat old.bin)" precious
	expect_equal "$(unfinished_files)" ''
}

mkdir folder
cp in.bin folder/z.bin
cp in.bin folder/a.bin
ln in.bin hard.bin
ln -s in.bin soft.bin
ln -s model.so model.bin
for output in in.bin ./hard.bin soft.bin model.bin; do
	expect_error 'is also an input' qplug run model.so in.bin -o $output
done
expect_error 'is also an input' qplug run model.so - --save-input hard.bin <in.bin
expect_error 'z.bin: this is also an input' qplug run model.so folder -o folder/z.bin
expect_same in.bin <(samples 300)
expect_same folder/z.bin in.bin

# A new output inside an input folder is not read back.
qplug run model.so folder -o folder/new.bin
expect_same folder/new.bin <(cat expected.bin expected.bin)

# A link stays a link, a file keeps its permissions, and the shell's >> appends.
install -m 600 /dev/null private.bin
ln -s private.bin link.bin
qplug run model.so in.bin -o link.bin
qplug run model.so in.bin -o /dev/stdout >>private.bin
expect_same private.bin <(cat expected.bin expected.bin)
expect_equal "$(stat -c %a private.bin)" 600

expect_error 'No such file' qplug run model.so missing.bin -o old.bin
expect_error 'two outputs' qplug run model.so in.bin -o new.bin --save-input folder/../new.bin
expect_error 'nowhere/out.bin: cannot write' qplug run model.so in.bin -o nowhere/out.bin
expect_error 'No space left' qplug run model.so in.bin -o /dev/full
expect_error 'standard output: No space left' bash -c 'qplug run model.so in.bin --json -o old.bin >/dev/full'
expect_error 'standard output' bash -c 'qplug run model.so in.bin --json -o old.bin >&-'
expect_error 'standard output' bash -c 'qplug --help >/dev/full'
expect_error 'old.bin: cannot write: File too large' bash -c 'ulimit -f 512; qplug run model.so in.bin in.bin in.bin --save-input old.bin -o /dev/null'
expect_nothing_changed

# Rows after a bad input are written only beside the lines that name them.
expect_status 1 qplug run model.so in.bin missing.bin in.bin -o old.bin
expect_match 'old.bin: not written, since its rows would not line up' stderr
expect_nothing_changed
expect_error 'missing.bin' qplug run model.so in.bin missing.bin in.bin -o named.bin --json
expect_same named.bin <(cat expected.bin expected.bin)
expect_error 'missing.bin' qplug run model.so in.bin missing.bin -o first.bin
expect_same first.bin expected.bin

# A closed pipe ends an endless run without a word, whether or not its signal is ignored.
for handling in default ignore; do
	if env --$handling-signal=PIPE qplug run model.so - --json -o old.bin </dev/zero 2>stderr | head -1 >stdout; then
		fail "the run hid that it was cut off"
	fi
	expect_equal "$(cat stderr)$(field .input)" '-[0]'
	expect_nothing_changed
done

for signal in INT TERM HUP; do
	env --default-signal qplug run model.so - -o old.bin --threads 2 </dev/zero &
	wait_for unfinished_files
	kill -$signal $!
	expect_status $((128 + $(kill -l $signal))) wait $!
	expect_nothing_changed
done

if have_terminal; then
	script -qfc 'echo $$ >pid; exec qplug run model.so - -o /dev/null --threads 1 </dev/zero' screen \
		</dev/null >/dev/null &
	wait_for grep -Eqs '[0-9]+ samples, [0-9]+ a second' screen
	kill "$(cat pid)"
	wait $! || true
fi

# --dump: a file for each tensor of each stage, with the samples along its first axis.
staged=$builddir/plugin/models/fashion_staged.so
head -c $((2 * 96 * 96)) in.bin >two.bin
qplug run "$staged" two.bin --dump dump -o staged.npy
qplug run "$builddir/plugin/models/fashion.so" two.bin -o fused.npy
expect_same staged.npy fused.npy
dumped=(dump/*)
expect_equal ${#dumped[@]} "$(qplug inspect "$staged" --json | jq '[.stages[].tensors[]] | length')"
expect_same "${dumped[-1]}" fused.npy
expect_match "'<i4'.*\( *2, 48, 48, 8, \)" <(head -qn1 "${dumped[@]}")
expect_error 'pack the model with --stages' qplug run model.so in.bin --dump none
expect_error 'No such file' qplug run "$staged" missing.bin --dump none
[[ ! -e none ]]
