# Static, so that commands without a pattern do not pay for loading it.
find_library(RE2_ARCHIVE libre2.a REQUIRED)

cairn_library(profile cairn_base ${RE2_ARCHIVE})
