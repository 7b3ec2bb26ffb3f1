add_library(sum-support STATIC device_sum.c inputs.c)
target_link_libraries(sum-support PUBLIC polylift_objects m)
# The expected results must not depend on the host's choice to fuse.
target_compile_options(sum-support PRIVATE -ffp-contract=off)

add_executable(sum-test sum_test.c)
add_executable(sum-bench ${PROJECT_SOURCE_DIR}/bench/sum/sum_bench.c)
target_link_libraries(sum-test PRIVATE sum-support)
target_link_libraries(sum-bench PRIVATE sum-support)

add_test(NAME sum-many-blocks COMMAND ${on_gpu} env POLYLIFT_OFFLOAD=always
  POLYLIFT_SIM_PROCESSORS=8 POLYLIFT_SIM_SHUFFLE=1 $<TARGET_FILE:sum-test> 2)
add_test(NAME sum-long-chunks COMMAND ${on_simulator} POLYLIFT_OFFLOAD=always
  POLYLIFT_SIM_PROCESSORS=1 $<TARGET_FILE:sum-test> 4)
