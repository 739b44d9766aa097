echofield_library(io)
if(TARGET echofield_learn${variant})
  target_link_libraries(echofield_io${variant} PUBLIC echofield_learn${variant})
else()
  target_link_libraries(echofield_io${variant} PUBLIC echofield_sim${variant})
endif()

# Each format names its own libraries.
file(GLOB links CONFIGURE_DEPENDS */link.cmake)
foreach(link IN LISTS links)
  include("${link}")
endforeach()
