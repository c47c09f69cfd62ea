#!/usr/bin/env bash
# Usage: install_test.sh BUILD [COMPILER-FLAG]. Installs, moves the tree, and uses it from outside.
set -euo pipefail
build=$1
export CFLAGS=${2:-} CXXFLAGS=${2:-}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export NTTFORGE_DB=$work/db NTTFORGE_CACHE=$build/test-cache

cmake --install "$build" --prefix first >/dev/null
mv first moved
examples=$(find moved -type d -name examples)
library=$(find "$work/moved" -name libnttforge.so)

echo "== it shows only the public interface"
public='nttforge_[a-z_]+@|NTTFORGE_C|nttforge::(Buffer|Context|Integer|Plan|Queue)::|nttforge::ntt_primes'
public+='|nttforge::operator.*Integer|typeinfo (name )?for nttforge::(Error|InvalidInput|OutOfMemory)@'
if nm --dynamic --defined-only --demangle "$library" | grep -vE " ($public)"; then exit 1; fi
if grep -rIlE "$build|SQLite|nlohmann|fmt::|inja" moved/include "$(dirname "$library")"; then exit 1; fi

echo "== the command has the shipped plans"
moved/bin/nttforge db list --arch sm_90 | grep -e "--log-n 27" >/dev/null

echo "== CMake builds the examples"
cmake -S "$examples" -B examples -DCMAKE_CXX_STANDARD=17 -DCMAKE_PREFIX_PATH="$work/moved" -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON
cmake --build examples
examples/round_trip

echo "== the C++ header needs only C++17"
c++ -std=c++17 -pedantic -Wall -Wextra -Werror -fsyntax-only -x c++ -I moved/include -include nttforge/nttforge.hpp /dev/null

echo "== pkg-config builds the C one"
read -ra flags <<<"$CFLAGS $(PKG_CONFIG_PATH=$(dirname "$library")/pkgconfig pkg-config --cflags --libs nttforge)"
cc -std=c99 -pedantic -Wall -Werror "$examples/round_trip.c" "${flags[@]}" -o round_trip
LD_LIBRARY_PATH=$(dirname "$library") ./round_trip
