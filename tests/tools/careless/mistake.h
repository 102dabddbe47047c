/* Which mistake a careless component makes. */
#pragma once

#include <stdlib.h>
#include <string.h>

#define MAKES(mistake) (getenv("MISTAKE") && strcmp(getenv("MISTAKE"), mistake) == 0)
