#!/usr/bin/env bash
# Fills the corpus folder $1 with a small array of each kind.
set -euo pipefail
for type in '|i1' '|u1' '>i4' '<i8' '<f2' '<f4' '>f8'; do
	printf '\x93NUMPY\1\0\166\0%-117s\n%0*d' \
		"{'descr': '$type', 'fortran_order': False, 'shape': (2, 2, 3), }" $((12 * ${type:2})) 0 >"$1/${type:1}.npy"
done
