#include "tools/db/entry_checker.hpp"

#include "generator/lowering/pass.hpp"
#include "tools/common/suite.hpp"

namespace nttforge {
namespace {

/// A database may hold what an unlisted AMD architecture is no longer offered. The loader skips it.
Target lenient_target(const std::string& arch) {
  Target target = Target::named(arch);
  if (!target.listed && target.backend == Backend::hip) {
    target.legs_may_wait = true;
    if (target.is_rdna) target.wave_sizes.push_back(64);
  }
  return target;
}

}  // namespace

void EntryChecker::check(const Entry& entry) {
  const Record& record = entry.record;
  try {
    const std::pair problem = problems_.get(record.problem, [&] {
      const Transform transform = workload_of(record.problem).transform;
      return std::pair{transform.shape, transform.batch_bucket()};
    });
    const Shape& shape = problem.first;
    if (shape.key() != record.shape || problem.second != record.bucket)
      fail("its shape or bucket is another problem's");
    if (!entry.is_trial && !record.has_time()) fail("a winner must be measured or estimated");
    check_whole(shape, Schedule::parse(record.schedule),
                [&](const PassSchedule& pass, unsigned start) {
                  return passes_.get({entry.arch + record.shape, start, pass}, [&] {
                    return Pass::of(shape, lenient_target(entry.arch), pass, start).table_bytes;
                  });
                });
  } catch (const InvalidInput& error) {
    fail("the {} record for {}: {}", entry.arch, quote(record.problem), error.what());
  }
}

}  // namespace nttforge
