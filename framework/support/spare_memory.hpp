// Memory that is set aside, because saying that there is none left takes some. It is never touched.
#pragma once

namespace weft {

void set_memory_aside();
void release_spare_memory();

}  // namespace weft
