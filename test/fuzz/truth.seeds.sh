#!/usr/bin/env bash
# Writes a few tables of truth into the folder $1.
set -euo pipefail
printf 'file,label\nin/a.png,"Ankle boot"\nb.npy[0],3.0\n' >"$1/comma"
printf 'Title;\r\n0;a;Bag\r\n1;b;Sandle\r\n' >"$1/semicolon"
printf '\xff\xfea\0\t\0001\0' >"$1/wide"
