#!/usr/bin/env bash
# Fills the corpus folder: tables, and WAV streams.
set -euo pipefail
cd "$1"
{ printf '0time,x\n' && seq -f '%g,0.5' 40; } >numbers
printf '1Log\r\n# a\r\n;t;a;b\r\n0;1;"1.234,5";\xe2\x88\x922\r\n1;2;3;NaN\r\n' >semicolons
printf '02024-01-31T23:59:59.5+01:00\t1\n2024-02-01 00:00:00Z\t2\n' >dates
printf '001/02/2024,11:59:59 PM,1\n02/02/2024,12:00:00 AM,2\n' >clock
printf '0\xff\xfe1\0\n\0002\0\n\0' >utf16
{ printf '@RIFF\0\0\0\0WAVEfmt \x10\0\0\0\1\0\1\0\x80\x3e\0\0\0\0\0\0\2\0\x10\0data\0\0\0\0' && seq 600; } >plain
{ printf '@RIFF\0\0\0\0WAVEfmt \x10\0\0\0\3\0\2\0\x40\x1f\0\0\0\0\0\0\x08\0\x20\0data\0\1\0\0' && seq 99; } >floats
