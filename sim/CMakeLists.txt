echofield_library(sim)
