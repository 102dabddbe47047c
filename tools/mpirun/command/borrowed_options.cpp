// Other launchers' options that ask for what Weft does anyway, or for what it lacks.
#include "command/options.hpp"
#include "command/words.hpp"

namespace weft::mpirun {
namespace {

void ignore(Reading& /*in*/) {}

constexpr Option borrowed_table[] = {
    // What these ask of other launchers, ours does anyway.
    {"oversubscribe,allow-run-as-root,genvall,envall,q,quiet,v,verbose,disable-hostname-"
     "propagation",
     nothing, "", nullptr, ignore},
    {"prefix", one, "", nullptr, ignore},

    {"genvnone,envnone", nothing, "", nullptr,
     [](Reading& in) {
       give_up(wrong_usage, "{} is not supported; start mpirun with 'env -i'", in.option);
     }},
};

}  // namespace

std::span<const Option> borrowed_options() {
  return borrowed_table;
}

}  // namespace weft::mpirun
