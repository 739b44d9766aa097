// In C, so that it shares no inline function with the code for newer processors.

#include "workflows/runtime/processor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char* echofield_vectors(void) {
  __builtin_cpu_init();
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))) {
    return "this processor lacks AVX2 and FMA, which Intel's have had since 2013 and AMD's since "
           "2015; for an older one, build from source with -DECHOFIELD_MARCH=x86-64";
  }
  const int has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                         __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                         __builtin_cpu_supports("avx512vl");
  const char* limit = getenv("ECHOFIELD_VECTORS");
  if (limit == NULL || *limit == '\0' || strcasecmp(limit, "avx512") == 0)
    return has_avx512 ? "avx512" : "avx2";
  return strcasecmp(limit, "avx2") == 0 ? "avx2" : "ECHOFIELD_VECTORS must be avx2 or avx512";
}

#ifdef ECHOFIELD_GUARDS_PROGRAM
// Before the constructors of C++ objects, which may use AVX2 already.
__attribute__((constructor(101))) static void refuse_older_processors(void) {
  const char* found = echofield_vectors();
  if (strncmp(found, "avx", 3) == 0) return;
  fprintf(stderr, "echofield: %s\n", found);
  _Exit(2);
}
#endif
