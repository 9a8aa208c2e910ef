cmake_minimum_required(VERSION 3.16)
project(hottest CXX)

find_package(stipple REQUIRED)
add_executable(hottest hottest.cpp)
target_link_libraries(hottest PRIVATE stipple::stipple)
