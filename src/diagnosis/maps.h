#pragma once

#include "base/output_file.h"
#include "diagnosis/map_source.h"
#include "output/json_object.h"

/// These throw Error if the query matches no address space.
namespace perfsym::core {

/// The pieces that are live at the query's time, or at the end.
void write_maps(MapSource& source, const MapQuery& query, OutputFile& output);
/// Each change up to that time, with what it cut or replaced.
void write_map_history(MapSource& source, const MapQuery& query, OutputFile& output);
/// That history as a picture.
void write_map_page(MapSource& source, const MapQuery& query, OutputFile& output);

/// Shows the observer only the changes that the query asks for.
void replay_for(MapSource& source, const MapQuery& query, const MapSource::Observer& observer);
JsonObject mapping_json(const Mapping& mapping, JsonObject start = {});
/// "mmap", "exec" and so on.
std::string_view name_of(Change::Kind kind);
/// The older mappings that a change took bytes from, whole.
std::vector<Mapping> mappings_hit_by(const Change& change);

}  // namespace perfsym::core
