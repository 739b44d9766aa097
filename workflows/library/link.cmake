echofield_find(nlohmann_json 3)
target_link_libraries(echofield_workflows${variant} PRIVATE nlohmann_json::nlohmann_json)
