echofield_library(workflows EXCLUDE "/workflows/cli/")
target_link_libraries(echofield_workflows${variant} PUBLIC echofield_io${variant})

# Commands register themselves, so their objects go straight into the program.
file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS cli/*.cpp)
if(variant)
  add_library(echofield${variant} MODULE ${program_sources})
else()
  add_executable(echofield ${program_sources} cli/hangup.c)
  echofield_program(echofield)
endif()
echofield_unite_by_folder(echofield${variant} ${program_sources})
target_link_libraries(echofield${variant} PRIVATE echofield_workflows${variant})

# Each subject names its own libraries.
file(GLOB links CONFIGURE_DEPENDS */link.cmake)
foreach(link IN LISTS links)
  include("${link}")
endforeach()
