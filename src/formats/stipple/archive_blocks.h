// The blocks that `stipple archive` adds behind the samples.
#pragma once

#include "formats/stipple/blocks.h"
#include "formats/table_limit.h"
#include "model/code_archive.h"

namespace stipple {

void write_archive(const CodeArchive& archive, BlockWriter& blocks);

// Each throws FormatError.
void read_archived_code(Columns columns, const Profile& profile, TableLimit& limit, CodeArchive& archive);
void read_archived_source(Columns columns, const Profile& profile, TableLimit& limit, CodeArchive& archive);

}  // namespace stipple
