cmake_minimum_required(VERSION 3.21)
project(glassrnn LANGUAGES CXX)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM" OR (MINGW AND CMAKE_COMPILER_IS_GNUCXX))
  # MSVC has no vector extensions, and MinGW's GCC does not align the stack for AVX.
  message(FATAL_ERROR "glassrnn needs GCC or Clang. On Windows it needs Clang: add "
                      "\"C++ Clang tools for Windows\" in the Visual Studio Installer.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
include_directories(cpp)
if(MSVC)
  set(gcc_style /clang:) # clang-cl needs this before some of GCC's options
  add_compile_definitions(NOMINMAX _CRT_SECURE_NO_WARNINGS)
else()
  add_compile_options(-Wall)
endif()
# No contraction: a*b+c must round alike wherever it is inlined, or results depend on the batch.
add_compile_options(${gcc_style}-ffp-contract=off ${gcc_style}-fno-math-errno)

set(GLASSRNN_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(GLASSRNN_SANITIZE)
  add_compile_definitions(GLASSRNN_SANITIZE)
  add_compile_options(-fsanitize=${GLASSRNN_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${GLASSRNN_SANITIZE})
endif()

find_package(Threads REQUIRED)
file(GLOB engine_sources CONFIGURE_DEPENDS cpp/runtime/*.cpp cpp/layers/*.cpp cpp/text/*.cpp
     cpp/ngram/*.cpp cpp/search/*.cpp)
add_library(engine STATIC ${engine_sources})
target_link_libraries(engine PUBLIC Threads::Threads)

# The kernels are one source, compiled once for each instruction set and chosen at load.
function(add_kernels isa)
  add_library(kernels_${isa} OBJECT cpp/kernels/table.cpp)
  target_compile_definitions(kernels_${isa} PRIVATE GLASSRNN_ISA=${isa})
  target_compile_options(kernels_${isa} PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-fno-exceptions> ${ARGN})
  target_sources(engine PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
endfunction()

set(processor ${CMAKE_SYSTEM_PROCESSOR})
if(APPLE AND CMAKE_OSX_ARCHITECTURES MATCHES ";")
  message(FATAL_ERROR "The kernels differ by processor: build one architecture at a time.")
elseif(APPLE AND CMAKE_OSX_ARCHITECTURES)
  set(processor ${CMAKE_OSX_ARCHITECTURES})
endif()

add_kernels(generic -DGLASSRNN_GENERIC)
if(GLASSRNN_SANITIZE STREQUAL "thread")
  # Work is shared out alike on every instruction set, so the generic kernels are enough.
  add_executable(check_pool tests/native/check_pool.cpp)
  target_link_libraries(check_pool PRIVATE engine)
elseif(processor MATCHES "x86_64|AMD64|amd64")
  target_compile_definitions(engine PRIVATE GLASSRNN_X86)
  set(avx2 -mavx2 -mfma)
  # GCC 12 warns about the deliberately undefined vectors in its own AVX-512 header.
  set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl
             $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)
  add_kernels(avx2 ${avx2})
  add_kernels(avxvnni ${avx2} -mavxvnni)
  add_kernels(avx512 ${avx512})
  add_kernels(avx512vnni ${avx512} -mavx512vnni)
  add_kernels(avx512bf16 ${avx512} -mavx512vnni -mavx512bf16)
elseif(processor MATCHES "aarch64|arm64|ARM64")
  target_compile_definitions(engine PRIVATE GLASSRNN_ARM)
  add_kernels(neon)
  add_kernels(neondot ${gcc_style}-march=armv8.2-a+dotprod)
endif()

if(SKBUILD)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  target_link_libraries(_core PRIVATE engine)
  if(GLASSRNN_SANITIZE)
    target_compile_options(_core PRIVATE -O0) # optimizing pybind11 takes longer than the tests
  endif()
  install(TARGETS _core LIBRARY DESTINATION glassrnn)
else()
  # Without Python, as when cross-compiling: the kernels against a plain reference.
  add_executable(check_kernels tests/native/check_kernels.cpp)
  target_link_libraries(check_kernels PRIVATE engine)
endif()
