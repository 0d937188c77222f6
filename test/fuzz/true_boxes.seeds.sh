#!/usr/bin/env bash
# Writes a COCO file, and a YOLO text and YAML file, into the folder $1.
set -euo pipefail
echo '{"images":[{"id":7,"file_name":"a.png","width":32,"height":32},{"id":"b","file_name":"b"}],
"categories":[{"id":1,"name":"cat"},{"id":2,"name":"1"}],"annotations":[
{"image_id":7,"category_id":1,"bbox":[2,3,16.5,8],"iscrowd":1},
{"image_id":7.0,"category_id":"2","bbox":[0,0,9,9]}]}' >"$1/coco"
printf '0 0.5 0.5 0.25 1e-1\r\n\n1 0 0 1 0 1 1\n' >"$1/yolo"
printf 'val: [a, &b b]\nnames:\n  0: dog\n  1: "cat"\n' >"$1/yaml"
