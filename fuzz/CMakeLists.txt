# Every build compiles the targets, so that they keep up with the library. Only one for libFuzzer links them.
if(UNLAY_SANITIZE MATCHES fuzzer-no-link)
  # Only the library's branches guide the search.
  add_compile_options(-fno-sanitize=fuzzer-no-link)
endif()
add_compile_definitions(UNLAY_DATA_DIR="${PROJECT_SOURCE_DIR}/data")
include_directories("${PROJECT_SOURCE_DIR}/tests")

add_library(fuzz_common OBJECT common/reading.c common/seeds.c)
target_link_libraries(fuzz_common PRIVATE unlay_objects)

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  if(UNLAY_SANITIZE MATCHES fuzzer-no-link)
    add_executable(fuzz_${name} "${source}")
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT "${source}")
  endif()
  target_link_libraries(fuzz_${name} PRIVATE unlay_objects fuzz_common)
endforeach()
target_link_options(fuzz_encrypted PRIVATE
                    LINKER:--wrap=ul_ctr_apply,--wrap=ul_gcm_encrypt,--wrap=ul_gcm_decrypt,--wrap=ul_random_fill)
