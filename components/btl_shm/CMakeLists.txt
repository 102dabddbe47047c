weft_add_component(btl_shm)
