#!/usr/bin/env bash
# Fills the corpus folder $1 with a short manifest of each form, for each type of input.
set -euo pipefail
digest=\"$(printf '%064d' 0)\"
output='"name":"y","type":"int8","shape":[1,2],"scale":0.5,"zero_point":-128'
declare -A forms=(
	[fused]='"steps":[{"export":"s","operators":["ADD"],"shape":[2],"macs":9,"rows":1}]'
	[staged]='"stages":[{"export":"s","constants":[4],"operator":0,"kind":"ADD","role":"sum",
		"tensors":[{'$output',"binding":2,"offset":6,"index":1}]}]'
)
for form in "${!forms[@]}"; do
	for type in int8 uint8 float32; do
		cat >"$1/$form-$type" <<-END
			{"format":1,"name":"n","form":"$form","source_sha256":$digest,"scratch_bytes":8,
			"inputs":[{"name":"x","type":"$type","shape":[2,4,3],"scale":0.1,"zero_point":0}],
			"outputs":[{$output}],"isas":["portable"],"labels":["a","b"],
			"picture":{"width":4,"height":2,"channels":3,"layout":"chw","resize":"pad",
			"mean":[1,2,3],"std":[4,5,6]},${forms[$form]},
			"constants_sha256":$digest,"known_answer":{"seed":1,"sha256":$digest}}
		END
	done
done
