// Any bytes as a datatype from another process. One that is accepted must stay within its bounds,
// which AddressSanitizer watches.
#include <array>
#include <cstdlib>
#include <weft/plugin.hpp>

#include "data/layout.hpp"
#include "mca/report_services.hpp"
#include "mca/settings.hpp"
#include "runtime/peers/opening.hpp"

namespace weft {

/// There is no job here, to be warned or to be ended.
bool open_component(Candidate& candidate) {
  static constexpr weft_report_services report =
      report_services_with([](weft_status, const char*) { std::abort(); });
  static constexpr weft_host services{sizeof services, &report, &parameter_services};
  host = &services;
  return open_quietly(candidate);
}

namespace {

void use(const Layout& type) {
  constexpr Count largest = 1 << 16;
  if (type.size > largest || type.true_extent > largest) {
    return;
  }
  std::vector<std::byte> memory(type.true_extent);
  std::vector<std::byte> packed(type.size);
  const Buffer buffer(reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(memory.data()) -
                                              type.true_lower_bound),
                      1, type);
  pack(buffer, 0, packed);
  unpack(buffer, type.size / 2, std::span(packed).subspan(type.size / 2));
  copy(buffer, buffer);
}

/// Hardly any random bytes are a plan, so the input also says how to damage a real one.
std::vector<std::byte> damaged_plan(std::span<const std::uint8_t> input) {
  struct Sample : Layout {
    explicit Sample(std::span<const std::uint8_t> numbers) {
      byte.size = byte.extent = byte.true_extent = byte.dense = 1;
      for (std::size_t index = 0; index < blocks.size(); ++index) {
        blocks[index] = {true_extent + (index > 0 ? numbers[index] % 8 : 0), 1 + numbers[index] / 8,
                         &byte};
        true_extent = blocks[index].displacement + blocks[index].length;
        size += blocks[index].length * loop.count;
      }
      loop.stride = true_extent + numbers[0] % 8;
      extent = true_extent += (loop.count - 1) * loop.stride;
      shape = &own_shape;
      compile();
    }
    weft_datatype byte{};
    std::array<weft_dt_block, 8> blocks{};
    weft_dt_loop loop{5, 0};
    weft_dt_shape own_shape{blocks.data(), blocks.size(), &loop, 1};
  };
  const Sample sample(input);
  std::vector<std::byte> bytes(sample.exported().begin(), sample.exported().end());
  for (std::size_t at = sample.blocks.size(); at + 2 < input.size(); at += 3) {
    bytes[(input[at] << 8 | input[at + 1]) % bytes.size()] = std::byte{input[at + 2]};
  }
  return bytes;
}

void try_to_import(std::span<const std::byte> bytes) {
  try {
    use(*Layout::imported(bytes, [](int) -> const weft_datatype* { return nullptr; }));
  } catch (const Error&) {
    return;
  }
}

}  // namespace
}  // namespace weft

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  weft::try_to_import(std::as_bytes(std::span(data, size)));
  if (size >= 8) {
    weft::try_to_import(weft::damaged_plan({data, size}));
  }
  return 0;
}
