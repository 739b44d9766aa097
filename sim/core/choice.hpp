#pragma once

#include "sim/core/pack.hpp"

namespace echofield {

/// The lanes that have passed a chain of comparisons; at first, all. With AVX-512 each comparison
/// is one instruction, which the compiler does not make of `Pack`'s masks.
class Choice {
 public:
  ECHOFIELD_KERNEL Choice() : lanes_(-1) {}

#ifdef ECHOFIELD_AVX512
  ECHOFIELD_KERNEL Choice at_most(Lanes a, Lanes b) const {
    return Choice(_mm512_mask_cmp_ps_mask(lanes_, a.v, b.v, _CMP_LE_OQ));
  }
  ECHOFIELD_KERNEL Choice below(Lanes a, Lanes b) const {
    return Choice(_mm512_mask_cmp_ps_mask(lanes_, a.v, b.v, _CMP_LT_OQ));
  }
  ECHOFIELD_KERNEL Choice below(Words a, Words b) const {
    return Choice(_mm512_mask_cmplt_epu32_mask(lanes_, __m512i(a.v), __m512i(b.v)));
  }
  ECHOFIELD_KERNEL Ints pick(Ints chosen, Ints others) const {
    others.v = Ints::Vector(_mm512_mask_mov_epi32(__m512i(others.v), lanes_, __m512i(chosen.v)));
    return others;
  }
  ECHOFIELD_KERNEL Words lower(Words a, Words b) const {
    b.v = Words::Vector(_mm512_mask_min_epu32(__m512i(b.v), lanes_, __m512i(a.v), __m512i(b.v)));
    return b;
  }
#else
  ECHOFIELD_KERNEL Choice at_most(Lanes a, Lanes b) const { return Choice(lanes_ & (a <= b)); }
  ECHOFIELD_KERNEL Choice below(Lanes a, Lanes b) const { return Choice(lanes_ & (a < b)); }
  ECHOFIELD_KERNEL Choice below(Words a, Words b) const { return Choice(lanes_ & (a < b)); }
  ECHOFIELD_KERNEL Ints pick(Ints chosen, Ints others) const {
    return select(lanes_, chosen, others);
  }
  /// The lower of the two in the chosen lanes, and `b` in the others.
  ECHOFIELD_KERNEL Words lower(Words a, Words b) const {
    return min(a | (lanes_ ^ -1).bits_as<std::uint32_t>(), b);
  }
#endif

 private:
#ifdef ECHOFIELD_AVX512
  using Mask = __mmask16;
#else
  using Mask = Ints;
#endif
  ECHOFIELD_KERNEL explicit Choice(Mask lanes) : lanes_(lanes) {}
  Mask lanes_;
};

}  // namespace echofield
