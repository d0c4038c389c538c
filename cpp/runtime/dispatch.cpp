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

#if defined(GLASSRNN_X86)
namespace {

constexpr unsigned kAvxRegisters = 0x06, kAvx512Registers = 0xe6;

struct Features {
  unsigned eax, ebx, ecx, edx;
};

Features features(unsigned leaf, unsigned subleaf) {
  Features bits{};
  __get_cpuid_count(leaf, subleaf, &bits.eax, &bits.ebx, &bits.ecx, &bits.edx);
  return bits;
}

// Those that the operating system keeps across a switch of threads. Needs OSXSAVE.
unsigned saved_registers() {
  unsigned low, high;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

bool has(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

}  // namespace
#endif

std::vector<const Kernels*> supported_kernels() {
  std::vector<const Kernels*> sets{&generic::table};
#if defined(GLASSRNN_X86)
  // Not __builtin_cpu_supports: it needs a runtime library that clang-cl does not link.
  const Features basic = features(1, 0), extended = features(7, 0), newer = features(7, 1);
  if (!has(basic.ecx, bit_OSXSAVE | bit_AVX | bit_FMA) || !has(extended.ebx, bit_AVX2) ||
      !has(saved_registers(), kAvxRegisters))
    return sets;
  sets.push_back(&avx2::table);
  if (has(newer.eax, bit_AVXVNNI)) sets.push_back(&avxvnni::table);
  if (!has(extended.ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL) ||
      !has(saved_registers(), kAvx512Registers))
    return sets;
  sets.push_back(&avx512::table);
  if (!has(extended.ecx, bit_AVX512VNNI)) return sets;
  sets.push_back(&avx512vnni::table);
  if (has(newer.eax, bit_AVX512BF16)) sets.push_back(&avx512bf16::table);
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
