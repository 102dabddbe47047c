// The entry of a compiler wrapper, whose language the build supplies.
#include "wrapper.hpp"

int main(int argc, char** argv) {
  return weft::run_wrapper({WRAPPER_NAME, WRAPPER_LANGUAGE, WRAPPER_VARIABLE, WRAPPER_COMPILER},
                           {argv + 1, argv + argc});
}
