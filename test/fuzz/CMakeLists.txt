# A fuzzer, and a short seeded run of it as a test. scripts/fuzz runs them for longer.
function(kapbench_fuzzer name library runs)
  add_executable(fuzz_${name} ${name}.cpp)
  target_include_directories(fuzz_${name} PRIVATE ..)
  target_link_libraries(fuzz_${name} PRIVATE kapbench_${library})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
  # Given a folder of seeds, libFuzzer would add to it.
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${name}/*)
  list(JOIN seeds "," seeds)
  add_test(NAME fuzz.${name} COMMAND fuzz_${name} -seed=1 -runs=${runs} -max_len=4096 "-seed_inputs=${seeds}"
    "-dict=${CMAKE_CURRENT_SOURCE_DIR}/words.dict")
  set_tests_properties(fuzz.${name} PROPERTIES LABELS fuzz)
endfunction()

add_custom_target(fuzzers)
kapbench_fuzzer(experiment experiment 2000)
kapbench_fuzzer(explanation results 2000)
kapbench_fuzzer(expression explain 20000)
target_link_libraries(fuzz_expression PRIVATE kapbench_patterns_host)
kapbench_fuzzer(journal measure 500)
kapbench_fuzzer(preprocessed kernel 5000)
kapbench_fuzzer(ptx explain 2500)
kapbench_fuzzer(spatter experiment 2000)
