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

# build_variant NAME TARGET [CMAKE_OPTION...] builds TARGET in build-NAME.
build_variant() {
  cmake -S . -B "build-$1" -G Ninja -DWEFT_WARNINGS_ARE_ERRORS=ON -DWEFT_PEERS="$WEFT_PEERS" \
    --log-level=WARNING "${@:3}"
  cmake --build "build-$1" --parallel "$(nproc)" --target "$2" > "build-$1/build.log" ||
    { cat "build-$1/build.log"; return 1; }
}

# test_variant NAME [CTEST_OPTION...]
test_variant() {
  ctest --test-dir "build-$1" --parallel "$(nproc)" --output-on-failure --no-tests=error "${@:2}"
}

# build_sanitized NAME SANITIZERS
build_sanitized() {
  build_variant "$1" mpi_tests -DWEFT_SANITIZE="$2" -DCMAKE_BUILD_TYPE=Sanitized \
    -DCMAKE_C_FLAGS="-O1 -g1" -DCMAKE_CXX_FLAGS="-O1 -g1" -DWEFT_TEST_TIMEOUT=600
}
