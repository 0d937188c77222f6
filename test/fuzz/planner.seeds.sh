#!/usr/bin/env bash
exec bash "$(dirname -- "$0")/model.seeds.sh" "$1"
