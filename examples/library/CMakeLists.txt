cmake_minimum_required(VERSION 3.22)
project(graft_example LANGUAGES CXX)

find_package(graft 0.2 REQUIRED)
add_executable(example main.cpp)
target_link_libraries(example PRIVATE graft::graft)
