cairn_library(base nlohmann_json::nlohmann_json)
