#!/usr/bin/env bash
# Fills the corpus folder $1 with a dump in each form, and a log.
set -euo pipefail
cd "$1"
printf 'const int8_t t[4] = { // 1x2x2\n-128, 5,\r\n0, 127 };\n' >decimal
printf '\x1b[0;32mI (31) main: 0x80 0x05 0 0x7f\x1b[0m\n' >prefixed
printf '0000 80 05 00 7f |....|\n' >addressed
printf 'array([0.25, -1.50e-03, 1., nan], dtype=float32)\n' >floats
printf '00000000: 8005 007f  ....\n' >xxd
printf '000000 0580 7f00\n*\n000010\n' >words
printf '8005007f8005007f8005007f8005007f\n' >run
printf '\xff\xfe1\0 \0002\0 \0003\0 \0004\0' >utf16
printf '\0boot\ntensor 7\n80 05 00 7f\nTensor[9]: 1 2 3 -4\nend\n' >log
for type in '|i1' '|b1' '>i4' '<i8' '<f8'; do
	printf '\x93NUMPY\1\0\166\0%-117s\n%0*d' \
		"{'descr': '$type', 'fortran_order': False, 'shape': (8,), }" $((8 * ${type:2})) 0 >"${type:1}.npy"
done
