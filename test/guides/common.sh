# shellcheck shell=bash
# What the tests of the guides share: a copy of the sample files, as a reader has, and no network.
# shellcheck source=test/cli/common.sh
source "${srcdir:?}/test/cli/common.sh"
need_feature PACK
need_feature PICTURES
need_program jq

cp -r "$srcdir"/plugin/models/* .
chmod -R u+w .
exec {test_log}>&1

# curl FLAGS URL -o FILE: takes the file that sources.tsv, in $QPLUG_MODELS, lists for that address.
# Without that list, the guide's test ends here as skipped.
curl() {
	local sources=${QPLUG_MODELS:-}/sources.tsv file repository commit path
	[[ -f $sources ]] || skip "from $4 on: QPLUG_MODELS lacks the published files" >&"$test_log"
	while IFS=$'\t' read -r file repository commit path _; do
		case "https://raw.githubusercontent.com/$repository/$commit/$path" in
		"$2") cp "$QPLUG_MODELS/$file" "$4" ;;
		"$2 (C array)") c_array "$QPLUG_MODELS/$file" >"$4" ;;
		*) continue ;;
		esac
		return
	done <"$sources"
	echo "$2 is not in $sources" >&2
}

# follow GUIDE
follow() {
	expect_sessions "$srcdir/docs/guides/$1.md" with-stderr
}
