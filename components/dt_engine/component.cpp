// dt_engine as the core sees it: its parameter, its table and the choice of an instruction set.
#include <weft/services/parameters.h>

#include <utility>
#include <weft/plugin.hpp>

#include "block_kernels.hpp"
#include "compiler.hpp"
#include "packing.hpp"
#include "transfer.hpp"

namespace weft::dt {

constinit const Kernels portable_kernels = block_kernels<16>();
constinit const Kernels* kernels = &portable_kernels;

namespace {

/// In the order of the parameter's choices.
enum class InstructionSet { automatic, portable, avx2, avx512 };

constinit Compiler* compiler = nullptr;

/// Null if this CPU cannot run them.
const Kernels* kernels_for(InstructionSet set) {
#ifdef __x86_64__
  const bool automatic = set == InstructionSet::automatic;
  if ((automatic || set == InstructionSet::avx512) && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("bmi2")) {
    return &avx512_kernels;
  }
  if ((automatic || set == InstructionSet::avx2) && __builtin_cpu_supports("avx2")) {
    return &avx2_kernels;
  }
#endif
  return set <= InstructionSet::portable ? &portable_kernels : nullptr;
}

weft_status open_engine(const weft_host* services) {
  return with_host(services, [] {
    const Kernels* chosen =
        kernels_for(static_cast<InstructionSet>(host->parameters->integer("dt_engine_isa")));
    if (chosen == nullptr) {
      fail(WEFT_DECLINED, "dt_engine_isa is {}, which this CPU lacks; set it to auto",
           host->parameters->text("dt_engine_isa"));
    }
    kernels = chosen;
    compiler = new Compiler;
  });
}

constexpr weft_dt table{
    .size = sizeof(weft_dt),
    .compile = [](const weft_datatype* type,
                  weft_run* plan) { return guarded([&] { *plan = compiler->compile(*type); }); },
    .check = [](const weft_datatype* type,
                size_t plan_size) { return guarded([&] { check_plan(*type, plan_size); }); },
    .pack = pack,
    .unpack = unpack,
    .visit_runs = visit_runs,
    .count_runs = count_runs,
    .copy = copy,
    .reduce = reduce,
    .kernel =
        [](weft_operation_id operation, weft_dt_number number) {
          return kernels->reduction != nullptr ? kernels->reduction(operation, number) : nullptr;
        }};

constexpr weft_parameter parameters[] = {
    {.name = "isa",
     .type = WEFT_PARAMETER_CHOICE,
     .level = 5,
     .default_value = "auto",
     .help = "The instruction set for packing and reducing; auto takes the widest that the CPU has",
     .choices = "auto,portable,avx2,avx512"}};

constexpr weft_component component{
    .size = sizeof(weft_component),
    .base_version = WEFT_BASE_VERSION,
    .framework_version = WEFT_DT_VERSION,
    .version = {1, 0, 0},
    .framework = "dt",
    .name = "engine",
    .summary = "Packs, copies and reduces derived datatypes by normalised plans and vector kernels",
    .priority = 50,
    .parameters = parameters,
    .parameter_count = std::size(parameters),
    .table = &table,
    .open = open_engine};

}  // namespace
}  // namespace weft::dt

const weft_component* weft_describe_component() {
  return &weft::dt::component;
}
