weft_add_component(osc_sm)
