echofield_find(nlohmann_json 3)
target_link_libraries(echofield PRIVATE nlohmann_json::nlohmann_json)
