#!/usr/bin/env bash
# Raw samples, arrays and streams, and what each result says.
# shellcheck source=test/cli/run_common.sh
source "${srcdir:?}/test/cli/run_common.sh"

samples 3 >three.bin
expect_status 0 qplug run model.so three.bin -o expected.bin --json
expect_equal "$(field .input)" 'three.bin[0],three.bin[1],three.bin[2]'
expect_equal "$(jq -r .plugin stdout | uniq)" "$(sha256sum model.so | cut -c-12)"
expect_equal "$(field '.outputs[0][]')" "$(od -An -v -td1 -w1 expected.bin | tr -d ' ' | paste -sd,)"

# The best five, the lowest index first on a tie, with their labels and real values.
jq -es --rawfile labels "$srcdir/plugin/models/fashion.labels" 'all(.top == (.outputs[0] | to_entries
	| sort_by(-.value, .key)[:5]
	| map({index: .key, label: ($labels / "\n")[.key], score: ((.value + 128) / 256)})))' stdout
expect_status 0 qplug run model.so three.bin
expect_match '^three.bin\[2\]: [A-Z][-a-z ]+ [01]\.[0-9]{2}, [A-Z]' stdout

# Neither threads, the CPU path nor the way that bytes arrive changes a result.
samples 1500 >many.bin
qplug run model.so many.bin --threads 1 -o one_thread.bin
expect_equal "$(wc -c <one_thread.bin)" 15000
dd if=many.bin bs=1001 status=none | qplug run model.so - --threads 3 --isa portable -o piped.bin
expect_same piped.bin one_thread.bin

# A live stream gets each answer before it sends the next sample, even with part of that sent.
mkfifo live.bin
qplug run model.so live.bin --json >answers &
exec 3>live.bin
head -c 1000 three.bin >&3
wait_for grep -q 'live.bin\[0\]' answers
tail -c +1001 three.bin >&3
exec 3>&-
wait $!
expect_equal "$(wc -l <answers)" 3

# An end inside a sample is reported after the whole ones.
head -c 1600 three.bin >cut.bin
expect_status 1 bash -c 'qplug run model.so - -o whole.bin --json <cut.bin 2>&1'
expect_match 'standard input: it ends inside a sample: after 2 whole, 32 bytes of 784' <(sed -n 3p stdout)
expect_same whole.bin <(head -c 20 expected.bin)

# A sound file is not samples, however it arrives. A short mark alone is chance.
begin_with() {
	{ printf '%b' "$1" && cat three.bin; } >marked.bin
	truncate -s 784 marked.bin
}
begin_with 'RIFF\x08\x03\0\0WAVEfmt '
expect_error 'marked.bin: this is WAV data' qplug run model.so marked.bin
expect_error 'standard input: this is WAV data' qplug run model.so - < <(cat marked.bin)
begin_with 'P5\n28 27\n255\n'
expect_error 'this is PNM data' qplug run model.so marked.bin
for mark in BM 'BM123456789012\x28\0\0\0' 'P5 7\xc7' RIFF '\xff\xd8\xff\xe0' 'II*\0\0\0\0\0' 'MM\0*'; do
	begin_with "$mark"
	qplug run model.so marked.bin - --save-input taken.bin -o /dev/null < <(cat marked.bin)
	expect_same taken.bin <(cat marked.bin marked.bin)
done

# Arrays, in and out.
{ npy_header '|i1' '3, 28, 28' && cat three.bin; } >three.npy
expect_status 0 qplug run model.so three.npy -o out.npy --save-input in.npy
expect_equal "$(cat stdout)" ''
expect_match "'descr': '\|i1', 'fortran_order': False, 'shape': \( *3, 10, \)" out.npy
expect_same <(tail -c +129 out.npy) expected.bin
qplug run model.so in.npy -o again.bin
expect_same again.bin expected.bin

head -c -1 three.npy >cut.npy
expect_error 'cut short after 2 of its 3 samples' qplug run model.so cut.npy
expect_equal "$(wc -l <stdout)" 2
cat three.npy three.npy >twice.npy
expect_error 'more data follows the array' qplug run model.so twice.npy
expect_error 'this is .npy data, expected raw samples' qplug run model.so - <three.npy
{ npy_header '|u1' '3, 28, 28' && cat three.bin; } >unsigned.npy
expect_error 'holds uint8, expected int8' qplug run model.so unsigned.npy

# In Fortran order, byte i + 3y + 84x of the data is row y and column x of sample i.
{ npy_header '|i1' '3, 28, 28' True && cat three.bin; } >fortran.npy
qplug run model.so fortran.npy --save-input turned.bin >stdout
expect_same <(od -An -v -tu1 -w1 turned.bin) <(od -An -v -tu1 -w1 three.bin | awk '{ byte[NR - 1] = $0 }
	END { for (i = 0; i < 3; i++) for (y = 0; y < 28; y++) for (x = 0; x < 28; x++)
		print byte[i + 3 * y + 84 * x] }')
head -c -1 fortran.npy >cut.npy
expect_error 'the array is cut short' qplug run model.so cut.npy
expect_equal "$(cat stdout)" ''

# floats BYTES: a sample in which every value is that float.
floats() {
	local i
	for ((i = 0; i < 784; i++)); do printf '%b' "$1"; done
}
{ npy_header '<f4' '3, 28, 28' && floats '\0\0\0\0' && floats '\0\0\xc0\x7f' && floats '\0\0\0\0'; } >nan.npy
expect_error 'nan.npy\[1\]: value 0 is NaN' qplug run model.so nan.npy --json
expect_equal "$(field .input)" 'nan.npy[0],nan.npy[2]'
{ npy_header '>f4' '28, 28' && floats '\x44\x7a\0\0'; } >large.npy
expect_status 0 qplug run model.so large.npy --save-input saturated.bin
expect_match 'large.npy: most values lie outside' stderr
expect_same saturated.bin <(floats '\x7f')

# A frame of the model's own size goes in as pixel - 128.
qplug run model.so - --pixels 28x28:gray --save-input frames.bin <three.bin >stdout
expect_same frames.bin <(tr '\000-\377' '\200-\377\000-\177' <three.bin)

# Mistakes.
head -c 480 three.bin >short.bin
head -c 2000 model.so >cut.so
echo 'some text' >notes.txt
: >empty.bin
expect_error 'short.bin: it is 480 bytes, expected 784' qplug run model.so short.bin
expect_error 'empty.bin: it is empty' qplug run model.so empty.bin
expect_error 'missing.bin: No such file' qplug run model.so missing.bin
expect_error 'notes.txt: not a .*npy' qplug run model.so notes.txt
expect_error 'missing.so.*No such file' qplug run missing.so three.bin
expect_error 'cut.so.*cut' qplug run cut.so three.bin
expect_error 'notes.txt.*ELF' qplug run notes.txt three.bin
expect_error 'not a plugin' qplug run three.bin three.bin
expect_error 'sse9' qplug run model.so three.bin --isa sse9
expect_usage 'MODEL or PLUGIN is missing' qplug run
expect_usage 'INPUT is missing' qplug run model.so
expect_usage "threads takes a whole number from 1 to .*, not '-1'" qplug run model.so - --threads=-1
expect_usage 'WxH:gray or WxH:rgb' qplug run model.so - --pixels 28x28
expect_usage 'limit' qplug run model.so - --pixels 60000x60000:rgb
expect_usage '.bin or .npy' qplug run model.so three.bin -o results.json
expect_usage "no command 'walk'" qplug walk
expect_status 2 qplug run model.so three.bin --fast

expect_status 0 qplug --help
mapfile -t commands < <(sed -n 's/^  \([a-z]\+\)  .*/\1/p' stdout)
expect_match run <(echo "${commands[@]}")
for command in "${commands[@]}"; do
	expect_status 0 qplug "$command" --help
	expect_match "qplug $command " <(sed -n '/^Example/,$p' stdout)
done
