# Joins the viewer's files into generated/viewer_page.h: the text of the page
# before and after its data. The modules share one script element, so their
# imports are dropped, and main.js, which alone runs anything, goes last.
function(cairn_embed_viewer target)
  set(viewer ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/viewer)
  file(GLOB modules CONFIGURE_DEPENDS ${viewer}/*.js)
  list(REMOVE_ITEM modules ${viewer}/main.js)
  list(APPEND modules ${viewer}/main.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
    ${modules} ${viewer}/page.html ${viewer}/page.css)

  set(script "")
  foreach(module IN LISTS modules)
    file(READ ${module} text)
    string(REGEX REPLACE "\nimport [^;]*;" "" text "${text}")
    string(APPEND script "${text}")
  endforeach()
  file(READ ${viewer}/page.css style)
  file(READ ${viewer}/page.html page)
  string(REPLACE "/* page.css */" "${style}" page "${page}")
  string(REPLACE "/* modules */" "${script}" page "${page}")
  string(REPLACE "\"profile data\""
    ")page\";\ninline constexpr char kViewerAfterData[] = R\"page(" page "${page}")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/viewer_page.h @ONLY
    CONTENT "inline constexpr char kViewerBeforeData[] = R\"page(@page@)page\";\n")
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR})
endfunction()
