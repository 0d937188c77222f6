#!/usr/bin/env bash
# Fills the corpus folder: label files, and an archive that holds one.
set -euo pipefail
cd "$1"
printf 'cat\r\ndog\r\n' >plain
printf '1: dog\n0 cat\n' >numbered
printf 'id;name\n0;"a"\n1;b\n' >table
printf '{"0": ["n01", "a"], "1": "b"}' >json
printf 'names:\n  - a\n  - b\n' >yaml
printf '\xff\xfea\0\n\0b\0' >utf16
printf '\x10\0\0\0M001\x08\0\x08\0\0\0\x04\0\x08\0\0\0\x04\0\0\0\0\0\0\0' >metadata
base64 -d >archive <<END
UEsDBBQAAAAAAAAAIQCXKlcYBAAAAAQAAAAFAAAAbGFiZWxhCmIKUEsBAhQDFAAAAAAAAAAhAJcqVxgE
AAAABAAAAAUAAAAAAAAAAAAAAIABAAAAAGxhYmVsUEsFBgAAAAABAAEAMwAAACcAAAAAAA==
END
echo "item { id: 1 name: 'a' } item { name: '/m/2' id: 2 display_name: 'b' }" >label_map
