#!/usr/bin/env bash
# Writes a saved tally of two small classifiers, and the released ones, into the folder $1.
set -euo pipefail

cp "${0%/*}"/../released/*/*.json "$1"
jq -cn '
	("0" * 64) as $digest |
	def tensor($n): [{name: "t", type: "int8", shape: [1, $n], scale: 0.5, zero_point: 0}];
	def manifest($labels): {
		format: 1, name: "m", form: "fused", source_sha256: $digest, constants_sha256: $digest,
		known_answer: {seed: 1, sha256: $digest}, scratch_bytes: 0, isas: ["portable"], steps: [],
		inputs: tensor(1), outputs: tensor($labels | length), labels: $labels
	} | tojson;
	{
		format: 1, manifests: [manifest(["a", "b", "1"]), manifest(["B", "a"])],
		largest_difference: 0.5,
		counts: [[0, 90], [1, 9], [3, 90], [5, 9], [7, 81], [99, 90], [20000, 90], [25352, 90]]
	}' >"$1/seed"
