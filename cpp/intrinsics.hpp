// Comes first in the precompiled headers. GCC 12 wrongly finds uninitialised values in its own
// AVX-512 intrinsics (its bug 105593); this silences those lines and keeps the warning for ours.
#pragma once
#if defined(__AVX512F__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif
