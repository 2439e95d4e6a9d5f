#!/bin/sh
# Runs the study at three made-up sites, and pools their results into reports/three_sites_pooled.
# North is the site of data.toml, whose own report is reports/three_sites.
set -eu
studyc=${STUDYC:-studyc}
here=$(dirname "$0")
study=$here/three_sites.study
sites=$(mktemp -d)
trap 'rm -rf "$sites"' EXIT

"$studyc" simulate "$here/population.toml" --people 12000 --seed 2 --out "$sites/data/south"
"$studyc" simulate "$here/population.toml" --people 3000 --seed 3 --out "$sites/data/island"

"$studyc" run "$study" --out "$sites/North"
"$studyc" run "$study" --data "$sites/data/south/data.toml" --out "$sites/South"
"$studyc" run "$study" --data "$sites/data/island/data.toml" --out "$sites/Island"

"$studyc" pool "$sites/North" "$sites/South" "$sites/Island" --out reports/three_sites_pooled
