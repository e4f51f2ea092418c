cairn_test(cairn_profile nlohmann_json::nlohmann_json)
