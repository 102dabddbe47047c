/* A shared library that is no component. */
__attribute__((visibility("default"))) void sample_outside(void) {}
