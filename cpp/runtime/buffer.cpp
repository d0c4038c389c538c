#include "runtime/buffer.h"

#include <algorithm>
#include <bit>
#include <new>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace glassrnn {
namespace {

// A sanitizer must see each block at its true size, and see it freed.
#ifdef GLASSRNN_SANITIZE
constexpr bool kRecycling = false;
#else
constexpr bool kRecycling = true;
#endif

constexpr size_t kHugePage = 2 << 20, kKeptBytes = 256 << 20, kKeptBlocks = 96;

// Weights that nearly fill L2 stay in it only if they are physically contiguous.
bool wants_huge_pages(size_t bytes) { return kRecycling && bytes > kHugePage / 4; }

std::align_val_t alignment(size_t bytes) {
  return std::align_val_t{wants_huge_pages(bytes) ? kHugePage : 64};
}

// Few distinct sizes, so that batches of slightly different shapes share blocks.
size_t block_size(size_t bytes) {
  if (!kRecycling) return bytes;
  const size_t step = wants_huge_pages(bytes) ? std::max(kHugePage, std::bit_floor(bytes) / 4)
                                              : std::max<size_t>(64, std::bit_floor(bytes));
  return (bytes + step - 1) / step * step;
}

struct Kept {
  struct Block {
    void* memory;
    size_t bytes;
  };
  std::vector<Block> blocks;  // oldest first
  size_t bytes = 0;

  void trim(size_t limit) {
    while (!blocks.empty() && (bytes >= limit || blocks.size() > kKeptBlocks)) {
      ::operator delete(blocks.front().memory, alignment(blocks.front().bytes));
      bytes -= blocks.front().bytes;
      blocks.erase(blocks.begin());
    }
  }
  ~Kept() { trim(0); }
};
thread_local Kept kept;

}  // namespace

Buffer<char> allocate_bytes(size_t wanted) {
  const size_t bytes = block_size(wanted);
  Kept& mine = kept;
  // The snuggest block that fits, and of those the one freed last, which may still be in cache.
  const size_t roomiest = wants_huge_pages(bytes) ? 3 * bytes : bytes;
  auto best = mine.blocks.end();
  for (auto block = best; block != mine.blocks.begin();) {
    if ((--block)->bytes < bytes || block->bytes > roomiest) continue;
    if (best == mine.blocks.end() || block->bytes < best->bytes) best = block;
    if (block->bytes == bytes) break;
  }
  if (best != mine.blocks.end()) {
    Buffer<char> buffer{static_cast<char*>(best->memory), {best->bytes}};
    mine.bytes -= best->bytes;
    mine.blocks.erase(best);
    return buffer;
  }
  char* memory = static_cast<char*>(::operator new(bytes, alignment(bytes)));
#ifdef __linux__
  if (wants_huge_pages(bytes)) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return {memory, {bytes}};
}

void Recycle::operator()(void* memory) const {
  Kept& mine = kept;
  mine.blocks.push_back({memory, bytes});
  mine.bytes += bytes;
  mine.trim(kRecycling ? kKeptBytes : 0);
}

}  // namespace glassrnn
