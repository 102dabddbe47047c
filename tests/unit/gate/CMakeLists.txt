weft_add_unit_test(gate weft_runtime weft_observe weft_system weft_mca)
# With this label it also runs under ThreadSanitizer.
set_property(TEST unit.gate APPEND PROPERTY LABELS threads)
