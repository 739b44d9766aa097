#include "workflows/runtime/cores.hpp"

#include "tests/support/catch.hpp"
#include "tests/support/input_files.hpp"

using namespace echofield;
using workflows::cgroup_quota_cores;

TEST_CASE("the tightest quota of a version 2 control group and its ancestors counts") {
  const test::InputFiles root;
  CHECK_FALSE(cgroup_quota_cores(root.path()));
  root.write("proc/self/cgroup", "0::/jobs/mine\n");
  root.write("sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n");
  CHECK_FALSE(cgroup_quota_cores(root.path()));
  root.write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  root.write("sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
  CHECK(cgroup_quota_cores(root.path()) == 2.5);
}

TEST_CASE("a version 1 quota is found where a container mounts only its own group") {
  const test::InputFiles root;
  root.write("proc/self/cgroup", "5:cpuset:/docker/1f\n4:cpu,cpuacct:/docker/1f\n0::/\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  CHECK_FALSE(cgroup_quota_cores(root.path()));
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "300000\n");
  CHECK(cgroup_quota_cores(root.path()) == 3);
}
