#!/usr/bin/env bash
# Builds a minimal unlay under FetchContent in the given folder. Nothing of it may leak into the parent project, and
# whatever needs a library that was left out must fail with the name of its option.
set -euxo pipefail
here=$(cd "$(dirname "$0")" && pwd)
data=$here/../../../data
plain=$data/types.none.parquet
mkdir -p "$1"
cd "$1"

cmake -S "$here" -B . -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_C_FLAGS=
cmake --build . --target with_unlay with_static unlay_cli
unlay=_deps/unlay-build/unlay
[[ $(./with_unlay "$plain") == 200 && $(./with_static "$plain") == 200 ]]

# The parent gets one include folder, and no flag, build type, option or install rule.
[[ $(grep -cE '"command": "\S+ +-I\S+/include +-o CMakeFiles/with_' compile_commands.json) == 2 ]]
grep -x 'CMAKE_BUILD_TYPE:STRING=' CMakeCache.txt
diff /dev/null <(cmake -N -LA . | grep -vE '^(--|UNLAY_|FETCHCONTENT_|CMAKE_)')
diff /dev/null <(grep -E '^CMAKE_INSTALL_\w+DIR' CMakeCache.txt)
cmake --install . --prefix installed
[[ ! -e installed ]]
diff /dev/null <(objdump -p $unlay | grep NEEDED | grep -vE 'lib(c|m|pthread)\.so|ld-linux')

# needs OPTION ARGUMENTS...
needs() {
    local message status=0
    message=$($unlay "${@:2}" 2>&1) || status=$?
    [[ $status == 1 && $message == *"UNLAY_WITH_$1"* && ! -e out.parquet ]]
}
rm -f out.parquet
needs SNAPPY check "$data/duckdb.snappy.parquet"
needs ZSTD check "$data/polars.zstd.parquet"
needs LIBDEFLATE check "$data/checksums.snappy.parquet"

rewrite=(rewrite "$plain" out.parquet)
needs ZSTD "${rewrite[@]}"
needs SNAPPY "${rewrite[@]}" --compression snappy
needs LZ4 "${rewrite[@]}" --compression lz4
needs LIBDEFLATE "${rewrite[@]}" --compression gzip --no-checksums
needs BROTLI "${rewrite[@]}" --compression brotli
needs LIBDEFLATE "${rewrite[@]}" --compression none

rewrite+=(--compression none --no-checksums)
needs XXHASH "${rewrite[@]}" --bloom-filters int32
printf 'dummy=%032d\n' 0 >keys.txt
needs OPENSSL "${rewrite[@]}" --keys keys.txt --footer-key dummy
# The writer refuses Spark's key, so it is spelt out afterwards.
$unlay rewrite "$plain" spark.parquet "${rewrite[@]:3}" --columns int64 --no-arrow-schema \
    --metadata 'ORG.apache.spark.sql.parquet.row.metadata={"fields":[{"name":"int64","type":"interval day"}]}'
LC_ALL=C sed -i s/ORG/org/ spark.parquet
needs JANSSON check spark.parquet
$unlay "${rewrite[@]}"
cmp <($unlay cat "$plain") <($unlay cat out.parquet)
