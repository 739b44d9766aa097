#pragma once

#include "sim/diffraction/wedge.hpp"
#include "sim/geometry/bvh_view.hpp"

namespace echofield::sim {

/// A string from a source to a receiver, pulled tight over a route's wedges (Fermat's principle).
/// Point 0 is the source, points 1 to `bends()` lie on wedges, and leg i follows point i.
class TautPath {
 public:
  ECHOFIELD_KERNEL TautPath(const Wedge* wedges, const Route& route, Vec3f source, Vec3f receiver)
      : wedges_(wedges), route_(route), source_(source), receiver_(receiver) {}

  ECHOFIELD_KERNEL int bends() const { return route_.count; }
  ECHOFIELD_KERNEL int wedge_number(int i) const { return route_.wedges[i - 1]; }
  ECHOFIELD_KERNEL const Wedge& wedge(int i) const { return wedges_[wedge_number(i)]; }
  ECHOFIELD_KERNEL Vec3f point(int i) const {
    return i == 0 ? source_ : i > bends() ? receiver_ : wedge(i).at(route_.along_m[i - 1]);
  }
  /// The same, where a ray can reach it.
  ECHOFIELD_KERNEL Vec3f beside(int i) const {
    return i == 0 || i > bends() ? point(i) : wedge(i).beside(route_.along_m[i - 1]);
  }
  ECHOFIELD_KERNEL Vec3f leg(int i) const { return point(i + 1) - point(i); }
  ECHOFIELD_KERNEL float length_m() const {
    float total_m = 0;
    for (int i = 0; i <= bends(); ++i) total_m += norm(leg(i));
    return total_m;
  }
  /// Whether it is caught at the end of a wedge.
  ECHOFIELD_KERNEL bool is_cornered() const {
    for (int i = 0; i < bends(); ++i) {
      if (route_.along_m[i] <= 0 || route_.along_m[i] >= wedge(i + 1).length_m) return true;
    }
    return false;
  }

  /// Lets go of wedges that it need not touch. False if the last is one.
  ECHOFIELD_KERNEL bool tighten() {
    // A first guess is off by little unless the last two wedges cross.
    if (bend_sine(bends()) < (bends() == 1 ? -kRounding : -0.5F)) return false;
    for (int slack = 1; slack > 0;) {
      slide();
      for (slack = bends(); slack > 0 && bend_sine(slack) >= -kRounding;) --slack;
      if (slack == bends()) return false;
      if (slack > 0) let_go(slack);
    }
    return true;
  }

  /// Whether nothing else is in the way.
  ECHOFIELD_KERNEL bool is_clear(const BvhView& bvh) const {
    for (int i = bends(); i >= 0; --i) {
      if (bvh.blocked(beside(i + 1), beside(i))) return false;
    }
    return true;
  }

 private:
  static constexpr float kRounding = 1e-3F;

  ECHOFIELD_KERNEL float bend_sine(int i) const {
    return wedge(i).bend_sine(point(i - 1), point(i + 1));
  }
  ECHOFIELD_KERNEL void let_go(int i) {
    for (--route_.count; i <= bends(); ++i) {
      route_.wedges[i - 1] = route_.wedges[i];
      route_.along_m[i - 1] = route_.along_m[i];
    }
  }

  ECHOFIELD_KERNEL void slide() {
    constexpr int kMostSteps = 12;
    if (bends() == 1) {
      route_.along_m[0] = clamp(wedge(1).apex_m(source_, receiver_), 0.0F, wedge(1).length_m);
      return;
    }
    // Weiszfeld's steps cannot overshoot, and Newton's, which follow, are quick.
    for (int step = 0; step < kMostSteps && shorten(step < 2 ? 0.0F : 0.9F) > 1e-3F;) ++step;
  }

  /// One step of all the points together, whose equations are tridiagonal. Returns the longest
  /// move.
  ECHOFIELD_KERNEL float shorten(float newton) {
    float ratio[kMaxBends], move_m[kMaxBends];
    float before_per_m = 1 / (norm(leg(0)) + 1e-9F), coupling = 0;
    Vec3f before = leg(0) * before_per_m;
    for (int i = 0; i < bends(); ++i) {
      const Vec3f axis = wedge(i + 1).axis;
      const float after_per_m = 1 / (norm(leg(i + 1)) + 1e-9F);
      const Vec3f after = leg(i + 1) * after_per_m;
      const float in = dot(axis, before), out = dot(axis, after);
      const bool held =
          in > out ? route_.along_m[i] <= 0 : route_.along_m[i] >= wedge(i + 1).length_m;
      const float stiffness = before_per_m * (1 - newton * in * in) +
                              after_per_m * (1 - newton * out * out) -
                              (i > 0 ? coupling * ratio[i - 1] : 0);
      const float yield = held ? 0 : 1 / stiffness;
      move_m[i] = (out - in + (i > 0 ? coupling * move_m[i - 1] : 0)) * yield;
      const Vec3f next = i + 1 < bends() ? wedge(i + 2).axis : Vec3f{};
      coupling = after_per_m * (dot(axis, next) - newton * out * dot(next, after));
      ratio[i] = coupling * yield;
      before = after;
      before_per_m = after_per_m;
    }
    float longest_m = 0, later_m = 0;
    for (int i = bends() - 1; i >= 0; --i) {
      const float old_m = route_.along_m[i];
      route_.along_m[i] =
          clamp(old_m + move_m[i] + ratio[i] * later_m, 0.0F, wedge(i + 1).length_m);
      later_m = route_.along_m[i] - old_m;
      longest_m = max(longest_m, fabsf(later_m));
    }
    return longest_m;
  }

  const Wedge* wedges_;
  Route route_;
  Vec3f source_, receiver_;
};

}  // namespace echofield::sim
