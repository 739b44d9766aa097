#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/// "avx512" or "avx2": the widest vector instructions that the processor has and ECHOFIELD_VECTORS
/// allows. Anything else is the reason why the program cannot run. This function runs on any
/// x86-64.
const char* echofield_vectors(void);

#ifdef __cplusplus
}
#endif
