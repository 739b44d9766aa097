# The library holds the pipelines. The command line (main.cpp, program/ and commands/) is no part of it.
set(program_pattern "/workflows/(main\\.cpp|(program|commands)/[^/]+)$")
echofield_library(workflows EXCLUDE "${program_pattern}")
target_link_libraries(echofield_workflows PUBLIC echofield_io)

# Commands register themselves, so their objects go straight into the program.
file(GLOB program_sources CONFIGURE_DEPENDS program/*.cpp commands/*.cpp)
add_executable(echofield main.cpp ${program_sources})
echofield_unite_by_folder(echofield ${program_sources})
echofield_program(echofield)
target_link_libraries(echofield PRIVATE echofield_workflows)

# Each subject names its own libraries.
file(GLOB links CONFIGURE_DEPENDS */link.cmake)
foreach(link IN LISTS links)
  include("${link}")
endforeach()
