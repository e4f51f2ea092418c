cairn_test(nlohmann_json::nlohmann_json)
