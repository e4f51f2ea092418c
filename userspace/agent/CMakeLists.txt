# Only their headers are used: the libraries are loaded when a flag needs them.
pkg_check_modules(http REQUIRED libcurl libmicrohttpd)
cairn_library(agent cairn_recorder ${CMAKE_DL_LIBS})
