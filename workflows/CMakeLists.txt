echofield_library(workflows EXCLUDE "/workflows/cli/")
target_link_libraries(echofield_workflows PUBLIC echofield_io)

# Commands register themselves, so their objects go straight into the program.
file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(echofield ${program_sources})
echofield_unite_by_folder(echofield ${program_sources})
echofield_program(echofield)
target_link_libraries(echofield PRIVATE echofield_workflows)

# Each subject names its own libraries.
file(GLOB links CONFIGURE_DEPENDS */link.cmake)
foreach(link IN LISTS links)
  include("${link}")
endforeach()
