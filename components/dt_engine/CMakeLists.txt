weft_add_component(dt_engine)

# A fused multiply-add would give other bits than portable code does.
target_compile_options(mca_dt_engine PRIVATE -ffp-contract=off)
# A short loop that straddles two cache lines takes twice as long.
target_compile_options(mca_dt_engine PRIVATE -falign-loops=32)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_sources(mca_dt_engine PRIVATE x86/avx2.cpp x86/avx512.cpp)
  set_source_files_properties(x86/avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
  set_source_files_properties(x86/avx512.cpp PROPERTIES
    COMPILE_OPTIONS "-mavx512f;-mavx512bw;-mavx512dq;-mavx512vl;-mbmi2")
endif()
