# What a studio writes: its rules as a module, and a client of its own.
cmake_minimum_required(VERSION 3.16)
project(gems C)
find_package(volley 0.1 REQUIRED)
set(rules ../../../clients/bindings/sample/gems.c)

add_library(gems MODULE ${rules})
set_target_properties(gems PROPERTIES PREFIX "")
target_link_libraries(gems volley::core)

add_executable(client client.c ${rules})
target_link_libraries(client volley::client)
