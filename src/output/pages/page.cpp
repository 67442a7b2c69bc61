#include "output/pages/page.h"

#include <fmt/format.h>

#include "base/text.h"

namespace perfsym::core {

std::string html_page(std::string_view title, std::string_view style, std::string_view body, std::string_view data,
                      std::string_view script, bool loads_file_beside) {
  constexpr std::string_view kStyle =
#include "embedded/page.css.inc"
      ;
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'{6}">
<title>{0}</title>
<style>{1}{5}</style>
</head>
<body>
<h1>{0}</h1>
{2}
<script>
"use strict";
const data = {3};
{4}bundle.start(data);
</script>
</body>
</html>
)",
                     xml_text(title), kStyle, body, data, script, style, loads_file_beside ? " 'self' file:" : "");
}

}  // namespace perfsym::core
