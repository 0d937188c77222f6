# shellcheck shell=bash source=test/cli/common.sh
# What qplug pack makes: a lone symbol, the same bytes each time, and users' text kept as text.
. "${srcdir:?}/test/cli/common.sh"

need_feature PACK
need_plugin "$builddir/plugin/models/fashion.so"
need_program jq
model=$srcdir/plugin/models/fashion_small.tflite

for plugin in "$builddir"/plugin/models/*.so; do
	expect_equal "$(nm -D "$plugin" | cut -d' ' -f2-)" 'T iree_hal_executable_library_query'
	readelf -dlW "$plugin" >elf.txt
	expect_no_match 'NEEDED|INIT|TLS|TEXTREL|RWE' elf.txt
done

# The built-in model has the layers of the reference library, so it has its exports.
qplug inspect "$builddir/plugin/models/fashion_staged.so" --json >staged.json
expect_equal "$(jq -r '.exports[]' staged.json)" \
	"$(seq 0 74 | grep -Evx '38|39|41|43|44|46|48|49|51|53|54|56' | sed 's/^/main_dispatch_/')"
expect_equal "$(jq -c '[.version, (.stages | length), .isas]' staged.json)" '[2,75,["portable"]]'

# Neither the folders nor the environment's flags reach the plugin, and the C text rebuilds it.
qplug pack "$model" --isa portable -o first.so
mkdir 'other place'
cp "$model" 'other place'
(cd 'other place' && TMPDIR=. CFLAGS=-O0 qplug pack fashion_small.tflite --isa portable \
	--emit-c c/text -o second.so)
expect_same first.so 'other place/second.so'
expect_equal "$(ls 'other place')" $'c\nfashion_small.tflite\nsecond.so'
env -u CC -u MAKEFLAGS make -s -C 'other place/c/text'
expect_same first.so 'other place/c/text/plugin.so'
expect_equal "$(qplug inspect first.so --json | jq -c '[.name, .version, .isas, .source_sha256]')" \
	"[\"fashion_small\",6,[\"portable\"],\"$(sha256sum <"$model" | cut -c-64)\"]"

# --emit-c replaces its own files and no others.
text='other place/c/text'
echo 'int mine;' >"$text/mine.c"
echo 'OBJECTS += mine.o' >>"$text/Makefile"
qplug pack "$model" --stages --emit-c "$text"
expect_equal "$(cd "$text" && echo ./*.[co])" './constants.c ./mine.c ./stages_0.c ./tables.c'
mkdir mine
echo precious >mine/tables.c
expect_error 'mine/tables.c: exists' qplug pack "$model" --stages --emit-c mine
expect_equal "$(ls mine) $(cat mine/tables.c)" 'tables.c precious'

# shellcheck disable=SC2016
text='"; */ $(touch hacked) `touch hacked` <script> ??/ %n \ '$'\e[2J\t猫'
{
	printf '%s\n' "$text" $'caf\xe9'
	seq 8
} >"\$(touch hacked).txt"
expect_status 0 qplug pack "$model" --isa portable --abi 2 --name "$text"$'\n#error\xff' \
	--labels ./*hacked*.txt --mean 10 --std 240 --resize pad -o "-a \"b\".so"
expect_match 'txt is not UTF-8, and was read as Windows-1252' stderr
qplug inspect './-a "b".so' --json >text.json
expect_equal "$(jq -r .name text.json)" "$text"$'\n#error\xef\xbf\xbd'
expect_equal "$(jq -r '.labels[0]' text.json)" "$text"
expect_equal "$(jq -r '.labels[1]' text.json)" café
expect_equal "$(jq -c '[.version, .picture.mean[0] + 0, .picture.resize]' text.json)" '[2,10,"pad"]'
qplug verify './-a "b".so' "$model" >/dev/null
[[ ! -e hacked ]] || fail 'text was run as a command'

# Progress shows on a terminal only.
expect_status 0 qplug pack "$model" --stages -o quiet.so
expect_equal "$(cat stdout stderr)" ''
if have_terminal; then
	script -qec 'qplug pack "other place/fashion_small.tflite" --stages -o shown.so' \
		/dev/null </dev/null >terminal.txt
	expect_match 'compiling: [0-9]+ of [0-9]+' terminal.txt
fi
