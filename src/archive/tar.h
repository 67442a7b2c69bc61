#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "base/shared_library.h"

namespace perfsym::core {

/// libarchive brings an XML parser and ICU, which would double the start-up time of every run.
struct TarLibrary {
  /// Throws Error.
  static const TarLibrary& get() {
    static const TarLibrary instance;
    return instance;
  }

  SharedLibrary library{"libarchive.so.13"};
  PERFSYM_IMPORT(library, archive_error_string);
  PERFSYM_IMPORT(library, archive_free);
  PERFSYM_IMPORT(library, archive_read_new);
  PERFSYM_IMPORT(library, archive_read_support_format_tar);
  PERFSYM_IMPORT(library, archive_read_open);
  PERFSYM_IMPORT(library, archive_read_next_header);
  PERFSYM_IMPORT(library, archive_read_data);
  PERFSYM_IMPORT(library, archive_write_new);
  PERFSYM_IMPORT(library, archive_write_set_format_gnutar);
  PERFSYM_IMPORT(library, archive_write_add_filter_by_name);
  PERFSYM_IMPORT(library, archive_write_set_bytes_in_last_block);
  PERFSYM_IMPORT(library, archive_write_open);
  PERFSYM_IMPORT(library, archive_write_header);
  PERFSYM_IMPORT(library, archive_write_data);
  PERFSYM_IMPORT(library, archive_write_close);
  PERFSYM_IMPORT(library, archive_entry_new);
  PERFSYM_IMPORT(library, archive_entry_free);
  PERFSYM_IMPORT(library, archive_entry_pathname);
  PERFSYM_IMPORT(library, archive_entry_size);
  PERFSYM_IMPORT(library, archive_entry_filetype);
  PERFSYM_IMPORT(library, archive_entry_set_pathname);
  PERFSYM_IMPORT(library, archive_entry_set_symlink);
  PERFSYM_IMPORT(library, archive_entry_set_size);
  PERFSYM_IMPORT(library, archive_entry_set_mode);
};

}  // namespace perfsym::core
