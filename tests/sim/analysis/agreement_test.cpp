/// An echogram's parameters against those that are measured on its waveform.

#include "sim/analysis/analysis.hpp"
#include "sim/core/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rooms.hpp"
#include "tests/support/simulate.hpp"

using namespace echofield;
using namespace echofield::sim;
using namespace echofield::test;

TEST_CASE("echograms and waveforms give the same parameters, also near the source") {
  constexpr int kReceivers = 24;
  const double distance_m = GENERATE(0.15, 0.3, 0.55, 0.8, 1.3);
  CAPTURE(distance_m);
  const Vec3d source{2.6, 2.1, 1.35};
  Scene scene = scene_of(shoebox_mesh({7, 5, 3}), uniform_material(0.2, 0.2), {source}, {});
  Random random(5);
  for (int i = 0; i < kReceivers; ++i) {
    const Vec3d way{random.normal(), random.normal(), 0.3 * random.normal()};
    scene.receivers.push_back(source + normalized(way) * distance_m);
  }
  const Traced traced = trace(scene);
  double t30 = 0, edt = 0, c50_db = 0, drr_db = 0;
  for (int row = 0; row < kReceivers; ++row) {
    const Parameters& stored = traced.parameters[row];
    const Parameters heard = analyze(render(traced.echograms, row, {}), 24000).parameters();
    for (int band = 3; band < kReportedBands; ++band) {
      t30 += (heard.t30_s[band] / stored.t30_s[band] - 1) / (3 * kReceivers);
      edt += (heard.edt_s[band] / stored.edt_s[band] - 1) / (3 * kReceivers);
      c50_db += (heard.c50_db[band] - stored.c50_db[band]) / (3 * kReceivers);
      drr_db += (heard.drr_db[band] - stored.drr_db[band]) / (3 * kReceivers);
      if (distance_m < 0.5)
        CHECK((std::isnan(stored.edt_s[band]) && std::isnan(heard.edt_s[band])));
    }
  }
  CHECK(t30 == Approx(0).margin(0.01));
  if (distance_m > 0.6) CHECK(edt == Approx(0).margin(0.04));
  CHECK(c50_db == Approx(0).margin(0.2));
  CHECK(drr_db == Approx(0).margin(0.2));
}
