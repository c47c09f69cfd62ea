// What `db import` does before it writes anything.
#include "tools/db/entry_checker.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace nttforge;
  std::vector<Entry> entries;
  try {
    entries = parse_plan_text({data, size});
    for (const Entry& entry : entries) EntryChecker().check(entry);
  } catch (const InvalidInput&) {
    return 0;
  }
  const std::string text = plan_text(entries);
  if (plan_text(parse_plan_text(text)) != text) std::abort();
  return 0;
}
