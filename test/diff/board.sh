#!/usr/bin/env bash
# qplug diff --against, with tensors as boards and their tools save them.
# shellcheck source=test/diff/common.sh
source "${srcdir:?}/test/diff/common.sh"

noise 64 >input.bin
twin int8 int8
qplug run int8.so input.bin --dump dump -o output.bin

# against STATUS FOLDER [MODEL [INPUT]]
against() {
	expect_status "$1" qplug diff "${3:-int8.so}" "${4:-input.bin}" --against "$2" --json
}

against 0 dump
expect_json 'has("tensor") and .tensor == null and .compared == 6 and .skipped == []'

# Tensor 2 is the first convolution's, 7 is SUB's, 9 is its reshape, and 1 holds weights.
mkdir raw
tail -c 256 dump/*_tensor2.npy >raw/2.bin
tail -c 256 dump/*_tensor7.npy | tee raw/sub_007.raw >raw/tensor9
cp input.bin raw/input_0.bin
cp output.bin raw/12.bin
touch raw/1.bin raw/README raw/._2.bin
against 0 raw
expect_json '.compared == 5 and .skipped == [1]'

cp -r raw one
change_byte one/sub_007.raw $((2 * 32 + 5 * 4 + 3))
change_byte one/12.bin 0
against 3 one
expect_json '.tensor == 7 and .operator == 3 and .differing == 1 and .first.at == [0, 2, 5, 3] and .largest_difference == 1'
expect_status 3 qplug diff int8.so input.bin --against one
expect_match '^The first difference is in operator 3 \(SUB\), tensor 7 ' stdout
expect_match 'reads tensor 4, which was not compared' stdout
change_byte one/input_0.bin 9
expect_status 3 qplug diff int8.so input.bin --against one
expect_match 'how it prepares its input' stdout

# printed FORMAT TYPE FILE: its values, as od reads them, with 16 to a line.
printed() {
	# shellcheck disable=SC2046,SC2059
	printf "$1" $(od -An -v -t"$2" "$3") | xargs -n16 -d'~'
}

# write_forms FILE: fills the folder `forms` with files that all spell its bytes.
write_forms() {
	rm -rf forms && mkdir forms
	printed '%d,~' d1 "$1" >forms/signed.txt
	printed '%u~' u1 "$1" >forms/unsigned.log
	printed '%02X~' u1 "$1" | sed 's/$/\r/' >forms/crlf.txt
	printed '%x~' u1 "$1" >forms/short.hex
	printed '%x~' d1 "$1" | sed -E 's/f{8}(.{8})/\1/g' >forms/widened.txt
	printed '%#x~' u1 "$1" | sed 's/^/\x1b[0;32mI (31) main: /; s/$/\x1b[0m/' >forms/esp.log
	printed '%4d~' d1 "$1" | awk '{ printf "%04x: %s\n", 16 * (NR - 1), $0 }' >forms/addressed.txt
	printed '%02x~' u1 "$1" | awk '{ printf "0x3ffb%04x   %s  |a:{#.|\n", 16 * (NR - 1), $0 }' >forms/pointers.txt
	{ echo 'Tensor 7 (1x8x8x4)' && sed 's/^/12:00:01.250 -> /' forms/signed.txt && echo 'done'; } >forms/arduino.txt
	{ echo 'const int8_t t7[256] = { // 1x8x8x4' && printed '0x%02x,~' u1 "$1" && echo '}; int t7_len = 256;'; } >forms/array.h
	{ printf 'array([' && cat forms/signed.txt && echo '], dtype=int8)'; } >forms/numpy.txt
	{ printf '\xef\xbb\xbf' && cat forms/signed.txt; } >forms/marked.csv
	{ printf '\xff\xfe' && iconv -t UTF-16LE forms/crlf.txt; } >forms/powershell.bin
	{ echo 'tensor 7, length: 256' && cat forms/crlf.txt; } >forms/titled.txt
	printed '%e~' d1 "$1" >forms/savetxt.txt
	od -An -v -tx1 "$1" | tr -d ' ' >forms/run.txt
	od -Ax -tx1 "$1" >forms/od.txt
	od -Ax -tx2 "$1" >forms/words.txt
	od -Ax -v -tx2 --endian=big "$1" | sed -n 's/^\([^ ]*\) \(.*\)/00\1: \2  ab: 12 {|#......../p' | cut -c1-67 >forms/xxd.txt
}

cp raw/tensor9 values
change_byte values 200
write_forms values
for form in forms/*; do
	mkdir "$form.d"
	cp "$form" "$form.d/7.${form##*.}"
	against 3 "$form.d"
	tail -1 stdout >>changed.json
done
expect_equal "$(jq -s 'map(select(.differing == 1 and .first.element == 200)) | length' changed.json)" 19

{
	printf 'boot: 3\nrst:0x1 (POWERON_RESET)\ntensor arena: 4096\nI (5) main: tensor 7\n'
	cat forms/crlf.txt
	printf 'Tensor 9:\r\n'
	cat forms/xxd.txt
	echo "tensor 12: $(printed '0x%x,~' u1 output.bin)"
	printf 'end\nticks: 12\n'
} >serial.log
against 3 serial.log
expect_json '.tensor == 7 and .differing == 1 and .compared == 3'
{
	printf '\0\377\0rl\0\n<inf> tensor_dump: tensor[7]\n'
	sed 's/\r/ |..a:. .7./' forms/crlf.txt
	printf '<inf> end_to_end: end\nticks: 12\n'
} >zephyr.log
against 3 zephyr.log
expect_json '.tensor == 7 and .differing == 1'
{ echo 'tensor 7' && cat forms/crlf.txt; } | sed 's/^/Mar 04 12:00:01 /' >stamped.log
against 3 stamped.log
expect_json '.tensor == 7 and .differing == 1'
cat serial.log serial.log >twice.log
expect_error 'lines 4 and 44 both start tensor 7' qplug diff int8.so input.bin --against twice.log
sed -i '7s/ / ?/' serial.log
expect_error "serial.log: for tensor 7 .*line 7: '\?" qplug diff int8.so input.bin --against serial.log

# with_file NAME: makes standard input the only file of the folder `lone`.
with_file() {
	rm -rf lone && mkdir lone && cat >"lone/$1"
}

# refused NAME PATTERN: standard input as that file gives this error.
refused() {
	with_file "$1"
	expect_error "$2" qplug diff int8.so input.bin --against lone
}

# od prints a star for rows that repeat.
head -c 64 /dev/zero >zeros.bin
od -Ax -tx1 zeros.bin | with_file 0.txt
against 0 lone int8.so zeros.bin

head -c 255 raw/2.bin | refused 2.bin 'lone/2.bin: for tensor 2 \(int8 1x8x8x4\): it is 255 bytes, expected 256'
cat raw/2.bin raw/2.bin | refused 2.bin 'holds 2 samples of that size, but the inputs have 1'
refused 2.bin 'it is empty' </dev/null
sed '$d' forms/signed.txt | refused 7.txt 'it has 240 values, expected 256'
sed '3s/,/,x/' forms/signed.txt | refused 7.txt "line 3: 'x' is not a number"
sed 3d forms/xxd.txt | refused 7.txt 'address on line 3 does not follow'
echo 1 2 3 300 | refused 12.txt "'300' does not fit"
echo 0.25 0.25 0.25 0.25 | refused 12.txt 'is a real value'
echo 0x10 20 30 40 | refused 12.txt "'20' is not in the base"
refused 1.bin "no file's name ends in the index of a tensor" <raw/2.bin
refused 12.npy 'the array has shape' <dump/*_tensor2.npy
echo 10 20 30 40 | refused 12.txt 'could be hex or decimal'
# Another file of the same firmware settles that.
printed '%02x~' u1 input.bin >lone/0.txt
against 3 lone
expect_json '.first.found == 16'
# A name counts for more than padding.
rm lone/12.txt
echo 10 05 30 40 >lone/12.dec
against 3 lone
expect_json '.first.found == 10'
cp output.bin lone/12.bin
expect_error 'both name tensor 12' qplug diff int8.so input.bin --against lone
expect_error 'missing: cannot read the folder' qplug diff int8.so input.bin --against missing
expect_usage 'does not go with --against' qplug diff int8.so input.bin --against raw --html page.html

noise 192 >three.bin
qplug run int8.so three.bin --dump three -o /dev/null
change_byte three/*_tensor4.npy -257
against 3 three int8.so three.bin
expect_json '.tensor == 4 and .first.sample == 1 and .first.element == 255'
expect_error 'holds 1 sample of that size, but the inputs have more' qplug diff int8.so three.bin --against raw

# After a stream, a board holds the last sample's tensors.
twin state int8 state
qplug run state.so three.bin --dump stream -o outputs.bin
against 0 stream state.so three.bin
tail -c 4 outputs.bin | with_file 15.bin
against 0 lone state.so three.bin
expect_status 3 qplug diff state.so three.bin --against stream --independent

# A legacy model's tensors are uint8, though it runs as int8.
twin uint8 uint8
qplug run uint8.so input.bin --dump legacy -o output.bin
expect_match "'\|u1'" legacy/*_tensor2.npy
tail -c 4 legacy/*_tensor12.npy | cmp - output.bin
against 0 legacy uint8.so
tr '\0-\377' '\200-\377\0-\177' <output.bin | with_file 12.bin
expect_status 3 qplug diff uint8.so input.bin --against lone
expect_match 'off by 128' stdout

# Floats are the same as far as their printed digits tell, and no further.
twin float
qplug pack float.tflite --stages --mean 0 --std 255 -o float.so
qplug run float.so input.bin --pixels 8x8:gray --save-input float.bin -o output.bin
for format in '%.3f~' '%g~' '%e~' '%.3e~' '%.4g~' '%.9gf,~'; do
	printed "$format" f4 output.bin | with_file 12.txt
	against 0 lone float.so float.bin
done
# NumPy and Python drop zeros, so these were not rounded to whole numbers or tenths.
for form in '[%.0f. %.0f. %.0f. %.0f.]' '[%.0f.0, %.0f.0, %.0f.0, %.0f.0]'; do
	printed "$form" f4 output.bin | with_file 12.txt
	against 3 lone float.so float.bin
done
od -An -tx4 output.bin | with_file 12.txt
against 0 lone float.so float.bin
od -An -tf4 output.bin | awk '{ printf "%.3f %.3f %.3f %.3f\n", $1, $2 + 0.0011, $3, $4 }' | with_file 12.txt
against 3 lone float.so float.bin
expect_json '.differing == 1 and .first.at == [0, 1]'
change_byte output.bin 0
with_file 12.bin <output.bin
against 3 lone float.so float.bin

twin tie int8 tie
tr '\0' '\23' <zeros.bin >nineteen.bin
qplug run tie.tflite nineteen.bin --arithmetic tflm-2026-10 -o output.bin
with_file 1.bin <output.bin
against 3 lone tie.tflite nineteen.bin
expect_json '.tensor == 1 and .explained_by == "tflm-2026-10"'
expect_status 0 qplug diff tie.tflite nineteen.bin --against lone --arithmetic tflm-2026-10
expect_status 3 qplug diff tie.so nineteen.bin --against lone
expect_match 'Give the .tflite file to see whether --arithmetic tflm-2026-10' stdout
change_byte lone/1.bin 0
against 3 lone tie.tflite nineteen.bin
expect_json '.explained_by == null'

if [[ $(uname -m) == x86_64 ]]; then
	stored=$srcdir/test/released/0.1.0/staged.so
	noise 784 >large.bin
	qplug run "$stored" large.bin --dump stored -o /dev/null
	against 0 stored "$stored" large.bin
	files=(stored/*_tensor*.npy)
	change_byte "${files[2]}" -1
	against 3 stored "$stored" large.bin
	expect_json ".file == \"${files[2]}\""
fi
