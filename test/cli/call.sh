# shellcheck shell=bash source=test/cli/common.sh
# `qplug call` and `qplug inspect` on a library that qplug did not make.
. "${srcdir:?}/test/cli/common.sh"

build() {
	$CC -shared -fPIC -I"$srcdir/include" "$srcdir/test/cli/call_library.c" "$@"
}

call() {
	qplug call --library-constant 7 --import 'libm.so.6:cosf:f32(f32)' "$@"
}

# expect_values TYPE FILE VALUES
expect_values() {
	expect_equal "$(od -An -v -t "$1" "$2" | xargs)" "$3"
}

build -o named.so
build -o nameless.so -DNAMELESS

call named.so constants --out 12:out.bin --constant -2 --constant 0x10
expect_values d4 out.bin '-2 16 7'
call nameless.so 0 --out 12:out.bin --constant 1.5 --constant 4294967295
expect_values x4 out.bin '3fc00000 ffffffff 00000007'

# Bindings follow the command line's order, and every workgroup of the grid runs.
printf abcdefghijkl >letters.bin
for threads in 1 3; do
	call named.so increment --out 13:out.bin --in letters.bin --workgroups 2,3,2 --threads $threads
	expect_same out.bin <(printf 'bcdefghijklm\0')
done

call named.so apply --out 4:out.bin --constant 0.0
expect_values f4 out.bin 1
qplug call named.so apply --out 4:out.bin --constant 6.25 --library-constant 0 \
	--import 'libm.so.6:cosf=sqrtf:f32(f32)'
expect_values f4 out.bin 2.5

# No failure touches the output.
echo precious >out.bin
expect_error "cosf" qplug call named.so fail --out 4:out.bin --library-constant 0
expect_error "constant" qplug call named.so fail --out 4:out.bin --import 'libm.so.6:cosf:f32(f32)'
expect_error "'x'.*absent" call named.so fail --out 4:out.bin --import 'libm.so.6:x=absent:f32()'
expect_error "no-such.so" call named.so fail --out 4:out.bin --import 'no-such.so:x:f32()'
expect_error "f33" qplug call named.so fail --library-constant 0 --import 'libm.so.6:cosf:f33(f32)'
expect_error "absent" call named.so absent --out 4:out.bin
expect_error "ordinal" call nameless.so fail --out 4:out.bin
expect_error "4" call named.so 4 --out 4:out.bin
expect_error "42" call named.so fail --out 4:out.bin
expect_error "binding" call named.so increment --out 4:out.bin
expect_error "missing.bin" call named.so increment --out 4:out.bin --in missing.bin
expect_error "wrote past the 11 bytes of binding 0" \
	call named.so increment --out 11:out.bin --in letters.bin --workgroups 12
expect_error "crashed" call named.so increment --out 99:out.bin --in letters.bin --workgroups 99
expect_error "letters.bin" call named.so increment --out 12:letters.bin --in letters.bin
expect_error "named.so" call named.so constants --out 12:named.so --constant 1 --constant 2
expect_equal "$(cat out.bin letters.bin)" $'precious\nabcdefghijkl'
expect_equal "$(find . -maxdepth 1 -type f | sort | xargs)" \
	'./letters.bin ./named.so ./nameless.so ./out.bin ./stderr ./stdout'

expect_usage "export is missing" qplug call named.so
expect_usage "BYTES:FILE" qplug call named.so 0 --out out.bin
expect_usage "--workgroups" qplug call named.so 0 --workgroups 1,0
expect_usage "three" qplug call named.so 0 --workgroups 1,1,1,1
expect_usage "--constant" qplug call named.so 0 --constant 4294967296
expect_usage "SIGNATURE" qplug call named.so 0 --import cosf

qplug inspect named.so >table
expect_match '^name +hand\\x1[bB]made\\x[fF]{2}$' table
expect_match '^header +version 6, .*library constants 1$' table
expect_match '^import +optional \(weak\)$' table
expect_match '^0 +constants +1 +2 +12288 ' table
expect_equal "$(qplug inspect named.so --json | jq -c '[.version, .exports[3], .imports[1]]')" \
	'[6,"fail",{"name":"cosf","weak":false}]'
expect_equal "$(qplug inspect nameless.so --json | jq -c .exports)" '[null,null,null,null]'
