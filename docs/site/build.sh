#!/usr/bin/env bash
# Builds the manual into target/site, beside the example studies and reports that it links to.
set -euo pipefail
cd "$(dirname "$0")/../.."
site=$PWD/target/site

rm -rf "$site"
mdbook build docs/site --dest-dir "$site/docs"
cp -r reports studies "$site"
tar --create src/data/notes/english.csv | tar --extract --directory "$site"
echo '<!DOCTYPE html><title>studyc</title><meta http-equiv="refresh" content="0; url=docs/index.html">' >"$site/index.html"
