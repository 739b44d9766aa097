echofield_library(io)
if(TARGET echofield_learn)
  target_link_libraries(echofield_io PUBLIC echofield_learn)
else()
  target_link_libraries(echofield_io PUBLIC echofield_sim)
endif()

# Each format names its own libraries.
file(GLOB links CONFIGURE_DEPENDS */link.cmake)
foreach(link IN LISTS links)
  include("${link}")
endforeach()
