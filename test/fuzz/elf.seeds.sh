#!/usr/bin/env bash
# Fills the corpus folder $1 with the fixture plugin, and with a packed one of each header version.
set -euo pipefail
for plugin in test/loader/fixtures/model.so plugin/models/fashion_{small,staged}.so; do
	[[ ! -e $plugin ]] || cp "$plugin" "$1"
done
