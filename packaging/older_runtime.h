// Every C++ file of the wheel starts with this. g++ 12's runtime has a second version of one
// function, which manylinux_2_34 lacks. The first differs only in that a waiting thread cannot be
// cancelled.
#pragma once

__asm__(
    ".symver _ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE,"
    "_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE@GLIBCXX_3.4.11");
