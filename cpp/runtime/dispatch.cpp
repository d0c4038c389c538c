#include "runtime/dispatch.h"

#include <cstdlib>
#include <stdexcept>
#include <string>

#if defined(GLASSRNN_X86)
#include <cpuid.h>
#elif defined(GLASSRNN_ARM) && defined(__linux__)
#include <sys/auxv.h>
#endif

#define GLASSRNN_DECLARE(isa) \
  namespace isa {             \
  extern const Kernels table; \
  }

namespace glassrnn {

GLASSRNN_DECLARE(generic)
GLASSRNN_DECLARE(avx2)
GLASSRNN_DECLARE(avxvnni)
GLASSRNN_DECLARE(avx512)
GLASSRNN_DECLARE(avx512vnni)
GLASSRNN_DECLARE(avx512bf16)
GLASSRNN_DECLARE(neon)
GLASSRNN_DECLARE(neondot)

std::vector<const Kernels*> supported_kernels() {
  std::vector<const Kernels*> sets{&generic::table};
#if defined(GLASSRNN_X86)
  // These built-ins also check that the operating system saves the wide registers.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return sets;
  sets.push_back(&avx2::table);
  unsigned eax = 0, ebx, ecx, edx;
  __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx);  // older clang has no built-in for AVX-VNNI
  if (eax & bit_AVXVNNI) sets.push_back(&avxvnni::table);
  if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq") ||
      !__builtin_cpu_supports("avx512vl"))
    return sets;
  sets.push_back(&avx512::table);
  if (!__builtin_cpu_supports("avx512vnni")) return sets;
  sets.push_back(&avx512vnni::table);
  if (__builtin_cpu_supports("avx512bf16")) sets.push_back(&avx512bf16::table);
#elif defined(GLASSRNN_ARM)
  sets.push_back(&neon::table);
#if defined(__linux__)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) sets.push_back(&neondot::table);
#elif defined(__APPLE__)
  sets.push_back(&neondot::table);
#endif
#endif
  return sets;
}

static const Kernels& choose_kernels() {
  const auto sets = supported_kernels();
  const char* wanted = std::getenv("GLASSRNN_ISA");
  if (!wanted || !*wanted) return *sets.back();
  std::string names;
  for (const Kernels* set : sets) {
    if (std::string(wanted) == set->name) return *set;
    names += (names.empty() ? "" : ", ") + std::string(set->name);
  }
  throw std::invalid_argument("GLASSRNN_ISA is '" + std::string(wanted) +
                              "', but this CPU runs only: " + names);
}

const Kernels& kernels() {
  static const Kernels& chosen = choose_kernels();
  return chosen;
}

}  // namespace glassrnn
