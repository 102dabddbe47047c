/* Spinning politely. */
#ifndef WEFT_SPIN_H
#define WEFT_SPIN_H

/* Tells the processor that this is one turn of a loop that waits for a store. */
static inline void weft_relax(void) { /* NOLINT(modernize-redundant-void-arg): this header is C. */
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
#endif
}

#endif
