cmake_minimum_required(VERSION 3.22)
project(own_pattern LANGUAGES CXX)

find_package(kapbench REQUIRED)
kapbench_add_program(my-kapbench reverse.cpp)
