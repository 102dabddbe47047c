weft_add_component(dpm_socket)
target_link_libraries(mca_dpm_socket PRIVATE Threads::Threads)
