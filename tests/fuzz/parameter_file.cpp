// Any bytes as a parameter file and as a tune file, and each value for each kind of parameter.
#include "input_file.hpp"
#include "mca/components/core_parameters.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weft;
  static const std::vector<Parameter> parameters = core_parameters();
  const fuzz::InputFile file(data, size);
  Sources sources;
  read_parameter_file(file.path(), Source::file, sources);
  read_parameter_file(file.path(), Source::tune_file, sources);
  for (const Assignment& assignment : sources.assignments) {
    for (const Parameter& parameter : parameters) {
      if (parameter.answers_to(assignment.name)) {
        parameter.objection(assignment);
      }
    }
  }
  // What mpirun passes on, the ranks must be able to read.
  decode_record(encode_record(sources.assignments));
  return 0;
}
