echofield_find(Boost 1.71 CONFIG COMPONENTS program_options)
echofield_find(nlohmann_json 3)
target_link_libraries(echofield PRIVATE Boost::program_options nlohmann_json::nlohmann_json)
