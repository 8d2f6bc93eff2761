// A plug-in built with -fsanitize=fuzzer-no-link calls these, and would not load without them.
// Outside libFuzzer they have nothing to do. A sanitizer's runtime brings its own.
#include <cstdint>

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
thread_local std::uintptr_t __sancov_lowest_stack = 0;

void __sanitizer_cov_8bit_counters_init() {}
void __sanitizer_cov_pcs_init() {}
void __sanitizer_cov_trace_pc_indir() {}
void __sanitizer_cov_trace_switch() {}
void __sanitizer_cov_trace_cmp1() {}
void __sanitizer_cov_trace_cmp2() {}
void __sanitizer_cov_trace_cmp4() {}
void __sanitizer_cov_trace_cmp8() {}
void __sanitizer_cov_trace_const_cmp1() {}
void __sanitizer_cov_trace_const_cmp2() {}
void __sanitizer_cov_trace_const_cmp4() {}
void __sanitizer_cov_trace_const_cmp8() {}
void __sanitizer_cov_trace_div4() {}
void __sanitizer_cov_trace_div8() {}
void __sanitizer_cov_trace_gep() {}
}
// NOLINTEND(bugprone-reserved-identifier)
