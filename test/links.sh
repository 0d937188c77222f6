#!/usr/bin/env bash
# Every relative link in the Markdown files leads to a file, and to a heading if it names one.
set -u -o pipefail
export LC_ALL=C
cd "${srcdir:?}" || exit

prose() {
	# shellcheck disable=SC2016
	sed '/^ *```/,/^ *```/d' "$1"
}

# links PAGE: the targets that have no scheme.
links() {
	# shellcheck disable=SC2016
	prose "$1" | sed 's/`[^`]*`//g' | grep -oE '\]\([^):]*\)' | sed 's/^..//; s/.$//'
}

# anchors PAGE: those that GitHub makes of its headings.
anchors() {
	prose "$1" | sed -nE '/^#+ /{ s///; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p }' |
		awk '{ print $0 (seen[$0] ? "-" seen[$0] : ""); seen[$0]++ }'
}

# resolves PAGE LINK
resolves() {
	local path=${2%%#*} target=$1
	[[ -z $path ]] || target=$(dirname "$1")/$path
	[[ -e $target ]] && { [[ $2 != *#* ]] || grep -qxFe "${2#*#}" <(anchors "$target"); }
}

status=0 count=0
while read -r page; do
	while read -r link; do
		count=$((count + 1))
		if ! resolves "$page" "$link"; then
			echo "FAIL: $page: the link to $link is broken"
			status=1
		fi
	done < <(links "$page")
done < <(find ./*.md docs loader plugin test -name '*.md')

echo "$count links"
((count)) && exit "$status"
