#pragma once

#include <string>
#include <string_view>

namespace perfsym::core {

/// A page that needs no network and is allowed none. `script` is a bundle, whose `start` gets the JSON `data`.
std::string html_page(std::string_view title, std::string_view style, std::string_view body, std::string_view data,
                      std::string_view script, bool loads_file_beside = false);

}  // namespace perfsym::core
