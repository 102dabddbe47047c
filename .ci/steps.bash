#!/bin/bash
# What .ci/run and .ci/full share. They source it from the top of the checkout.

# A test whose packages are missing fails, where it would be skipped.
export WEFT_REQUIRE_PACKAGES=1
export WEFT_PEERS=${WEFT_PEERS:-$PWD/build-peers}

step() {
  printf '\n== %d:%02d %s\n' $((SECONDS / 60)) $((SECONDS % 60)) "$*"
}

# The emulated machine's kernel is only unpacked, as installing it would change how this one boots.
unpack_kernel() {
  if [[ ! -d build-kernel/boot ]]; then
    mkdir -p build-kernel
    (cd build-kernel &&
      apt-get -qq download "$(apt-cache depends linux-image-amd64 | awk '/Depends/ { print $2 }')" &&
      dpkg-deb --extract linux-image-*.deb . && rm linux-image-*.deb)
  fi
}

# build_variant NAME TARGETS [CMAKE_OPTION...] builds in build-NAME.
build_variant() {
  local targets
  read -ra targets <<< "$2"
  cmake -S . -B "build-$1" -G Ninja -DWEFT_WARNINGS_ARE_ERRORS=ON -DWEFT_PEERS="$WEFT_PEERS" \
    --log-level=WARNING "${@:3}"
  cmake --build "build-$1" --parallel "$(nproc)" --target "${targets[@]}" \
    > "build-$1/build.log" || { cat "build-$1/build.log"; return 1; }
}

# test_variant NAME [CTEST_OPTION...]
test_variant() {
  ctest --test-dir "build-$1" --parallel "$(nproc)" --output-on-failure --no-tests=error "${@:2}"
}

# build_sanitized address|thread TARGETS [CHECKS_OF_UNDEFINED_BEHAVIOUR]
# Each inlined copy of a function would be instrumented, which takes minutes in the hot paths.
build_sanitized() {
  local flags="-O1 -g1 -fno-inline"
  build_variant "$1" "$2" -DWEFT_SANITIZE="${1/address/address,${3:-undefined}}" \
    -DCMAKE_BUILD_TYPE=Sanitized -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS="$flags" \
    -DWEFT_TEST_TIMEOUT=600
}

# test_sample address|thread TEST... builds no more than those tests need, and runs them. It
# leaves out the checks of each pointer's use, which take a quarter of the time to compile.
test_sample() {
  local targets pattern
  local checks=shift,integer-divide-by-zero,signed-integer-overflow,bounds,bool,enum,builtin,return
  targets=$(printf '%s\n' "${@:2}" |
    sed -E 's/^mpi\.(\w+).*/test_\1/; s/^mixed\..*/test_mixed/; s/^unit\./unit_/' | sort -u | xargs)
  build_sanitized "$1" "weft_for_jobs $targets" "$checks"
  pattern="^($(IFS='|' && echo "${*:2}"))\$"
  if [[ $(test_variant "$1" --show-only --tests-regex "$pattern") != *"Tests: $(($# - 1))" ]]; then
    echo "Some of these tests do not exist: ${*:2}"
    return 1
  fi
  test_variant "$1" --tests-regex "$pattern"
}
