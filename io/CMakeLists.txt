add_library(tilewright_io STATIC files.cpp folders.cpp process.cpp quantities.cpp)
tilewright_floor(tilewright_io)
target_link_libraries(tilewright_io PUBLIC tilewright_headers fmt::fmt)
