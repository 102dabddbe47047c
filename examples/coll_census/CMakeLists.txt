# A project of its own: cmake -S . -B build -DCMAKE_PREFIX_PATH=WEFT_PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(coll_census LANGUAGES CXX)

find_package(Weft 1.0 REQUIRED)
weft_add_component(coll_census coll_census.cpp)
