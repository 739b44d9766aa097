#pragma once

#include "sim/diffraction/taut_path.hpp"
#include "sim/diffraction/wedge_field.hpp"
#include "sim/trace/room_view.hpp"

namespace echofield::sim {

/// What edges do to the sound of a path: those that it bends round, and those that it just misses.
class PathField {
 public:
  ECHOFIELD_KERNEL PathField(const RoomView& room, Bands cycles_per_m)
      : room_(room), cycles_per_m_(cycles_per_m) {}

  ECHOFIELD_KERNEL Field of(const TautPath& path) const {
    Field field = of_bends(path);
    for (int leg = 0; leg <= path.bends(); ++leg) field = field * of_near_misses(path, leg);
    return field;
  }

  /// How much a path round an obstacle matters beside a clear line of sight.
  ECHOFIELD_KERNEL float share_beside_direct(const TautPath& path) const {
    const Vec3f from = path.point(0), to = path.point(path.bends() + 1);
    float share = 1;
    for (int i = 1; i <= path.bends(); ++i) {
      const Passage passage = pass(path.wedge(i), from, path.point(i), to);
      share = min(share, prominence(passage.depth_m, max(passage.miss_m - passage.depth_m, 0.0F)));
    }
    return share;
  }

 private:
  static constexpr float kHalfTurn = static_cast<float>(kPi);

  struct Passage {
    Bend bend;
    float miss_m;   ///< from the edge to the straight line
    float depth_m;  ///< how far the obstacle reaches across that line
  };

  /// An obstacle that is shallow beside its distance, such as a skirting board, does nothing.
  static ECHOFIELD_KERNEL float prominence(float depth_m, float miss_m) {
    return (depth_m * depth_m + 1e-9F) / (depth_m * depth_m + miss_m * miss_m + 1e-9F);
  }

  /// The turn is taken from the legs themselves, so it holds at the end of an edge too.
  ECHOFIELD_KERNEL Passage pass(const Wedge& wedge, Vec3f from, Vec3f apex, Vec3f to) const {
    const Vec3f in = (apex - from) * (1 / (norm(apex - from) + 1e-9F));
    const Vec3f out = (to - apex) * (1 / (norm(to - apex) + 1e-9F));
    const float sine =
        max(sqrtf(norm(cross(in, wedge.axis)) * norm(cross(out, wedge.axis))), 1e-3F);
    const float from_angle = wedge.angle_of(from), to_angle = wedge.angle_of(to);
    const float sign = from_angle > to_angle ? 1 : -1;
    const Wedge::Face& first = wedge.faces[sign > 0 ? 1 : 0];
    const Wedge::Face& second = wedge.faces[sign > 0 ? 0 : 1];
    const auto depth_m = [&](const Wedge::Face& face, float angle) {
      return face.width_m * sinf(clamp(wedge.half_air - angle, 0.0F, kHalfTurn / 2));
    };
    return {{2 * arcsine(min(norm(out - in) / (2 * sine), 1.0F)) + 1e-6F,
             max(first.angle - sign * from_angle, 0.0F), max(second.angle + sign * to_angle, 0.0F),
             sine, sqrt(room_.surfaces[first.surface].reflectance),
             sqrt(room_.surfaces[second.surface].reflectance)},
            norm(cross(apex - from, to - from)) / norm(to - from),
            max(depth_m(first, sign * from_angle), depth_m(second, -sign * to_angle))};
  }

  ECHOFIELD_KERNEL Bend bend_at(const TautPath& path, int i) const {
    return pass(path.wedge(i), path.point(i - 1), path.point(i), path.point(i + 1)).bend;
  }

  /// One bend, or several that are so near each other that they act as one. It is small, since a
  /// GPU keeps a path's obstacles on each thread's stack.
  struct Obstacle {
    float turn;
    float sharpest;  ///< of its turns
    float thickness_m;
    std::int16_t first, last;  ///< of the path's points
  };

  /// Takes the obstacles from the slightest up, each between those that are left (Deygout 1966), so
  /// that one which has only just come into the way changes nothing for the others.
  ECHOFIELD_KERNEL Field of_bends(const TautPath& path) const {
    Obstacle obstacles[kMaxBends];
    float legs_m[kMaxBends + 1];
    int count = 0;
    legs_m[0] = norm(path.leg(0));
    for (std::int16_t i = 1; i <= static_cast<std::int16_t>(path.bends()); ++i) {
      const float turn = bend_at(path, i).turn;
      const float gap_m = path.wedge(i).distance_m(path.point(i - 1));
      if (i == 1 || gap_m > kThickestWallM || legs_m[count] > 4 * kThickestWallM) {
        obstacles[count++] = {turn, turn, 0, i, i};
      } else {
        Obstacle& joined = obstacles[count - 1];
        joined.turn = min(joined.turn + turn, kHalfTurn);
        joined.last = i;
        joined.sharpest = max(joined.sharpest, turn);
        joined.thickness_m += gap_m;
        // The way across counts to the leg after it.
        legs_m[count] += norm(path.leg(i));
        continue;
      }
      legs_m[count] = norm(path.leg(i));
    }

    const auto reach_m = [&](int i) {
      return legs_m[i] * legs_m[i + 1] / (legs_m[i] + legs_m[i + 1]);
    };
    const auto strength = [&](int i) { return obstacles[i].turn * obstacles[i].turn * reach_m(i); };
    Field field{1, 0};
    for (; count > 0; --count) {
      int slightest = 0;
      for (int i = 1; i < count; ++i) slightest = strength(i) < strength(slightest) ? i : slightest;
      field = field * round(path, obstacles[slightest], reach_m(slightest));
      legs_m[slightest] += legs_m[slightest + 1];
      for (int i = slightest + 1; i < count; ++i) {
        obstacles[i - 1] = obstacles[i];
        legs_m[i] = legs_m[i + 1];
      }
    }
    return field;
  }

  /// Deep in its shadow, a thick wall lets by up to three times less than a thin one (ISO 9613-2).
  ECHOFIELD_KERNEL Field round(const TautPath& path, const Obstacle& obstacle,
                               float reach_m) const {
    Bend bend = bend_at(path, obstacle.first);
    if (obstacle.last != obstacle.first) {
      const Bend last = bend_at(path, obstacle.last);
      bend.turn = obstacle.turn;
      bend.after = last.after;
      bend.second_reflects = last.second_reflects;
    }
    const Field thin = bend.field(reach_m, cycles_per_m_);
    if (obstacle.thickness_m == 0) return thin;
    const Bands fifths = cycles_per_m_ * (obstacle.thickness_m / 5);
    const Bands more = 2.0F * fifths * fifths / (fifths * fifths + 3.0F);
    const float evenness = clamp(2 * (1 - obstacle.sharpest / obstacle.turn), 0.0F, 1.0F);
    return thin *
           (1.0F / sqrt(1.0F + more * evenness * max(1.0F - 4.0F * thin.energy(), Bands(0))));
  }

  /// Sound from an edge that a leg passes interferes with the leg's own, and halves it where the
  /// shadow begins. Of edges that are near each other, the nearest to the leg stands for all.
  ECHOFIELD_KERNEL Field of_near_misses(const TautPath& path, int leg) const {
    constexpr int kMostTried = 8;
    struct Miss {
      float detour_m;
      int wedge;
    };
    const Vec3f from = path.point(leg), to = path.point(leg + 1);
    const float length_m = norm(to - from);
    const auto is_near = [](Vec3f a, Vec3f b) { return norm(a - b) < kThickestWallM; };
    const auto along_m = [&](const Wedge& wedge) {
      return clamp(wedge.apex_m(from, to), 0.0F, wedge.length_m);
    };
    const auto apex_on = [&](const Wedge& wedge) { return wedge.at(along_m(wedge)); };
    // Only an edge within the sphere that the leg spans can count, and most are quickly seen not to
    // be.
    const Vec3f middle = (from + to) * 0.5F;
    const float radius_m = 0.501F * length_m + 0.01F;
    Miss misses[kMostTried + 1];
    int count = 0;
    for (int number = 0; number < room_.wedge_count && length_m > 0.01F; ++number) {
      const Wedge& wedge = room_.wedges[number];
      const Vec3f off =
          middle - wedge.at(clamp(dot(middle - wedge.start, wedge.axis), 0.0F, wedge.length_m));
      if (dot(off, off) > radius_m * radius_m) continue;
      const Vec3f apex = apex_on(wedge);
      if (dot(apex - from, to - apex) <= 0 || (leg > 0 && is_near(apex, from)) ||
          (leg < path.bends() && is_near(apex, to)))
        continue;
      const Miss miss{norm(apex - from) + norm(to - apex) - length_m, number};
      int place = count;
      for (; place > 0 && misses[place - 1].detour_m > miss.detour_m; --place)
        misses[place] = misses[place - 1];
      misses[place] = miss;
      count = min(count + 1, kMostTried);
    }

    Field field{1, 0};
    int taken = 0;  // they move to the front
    for (int i = 0; i < count; ++i) {
      const Wedge& wedge = room_.wedges[misses[i].wedge];
      const Vec3f apex = apex_on(wedge), beside = wedge.beside(along_m(wedge));
      bool covered = false;
      for (int j = 0; j < taken && !covered; ++j)
        covered = is_near(apex, apex_on(room_.wedges[misses[j].wedge]));
      if (covered || room_.bvh.blocked(path.beside(leg), beside) ||
          room_.bvh.blocked(path.beside(leg + 1), beside))
        continue;
      misses[taken++] = misses[i];
      Passage passage = pass(wedge, from, apex, to);
      passage.bend.turn = -passage.bend.turn;
      const float before_m = norm(apex - from), after_m = norm(to - apex);
      const float cosine = dot(apex - from, to - apex) / (before_m * after_m);
      const float share = min(1.5F * cosine, 1.0F) * prominence(passage.depth_m, passage.miss_m) *
                          length_m / (before_m + after_m);
      const Field bent =
          passage.bend.field(before_m * after_m / (before_m + after_m), cycles_per_m_);
      field = field * (Field{1, 0} + bent * mean_phase(cycles_per_m_ * misses[i].detour_m) * share);
    }
    return field;
  }

  const RoomView& room_;
  Bands cycles_per_m_;
};

}  // namespace echofield::sim
