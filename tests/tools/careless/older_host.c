/* older_host FILE SHORT: opens a component with a host that can only report, and in which SHORT,
 * "host" or "progress", lacks entries of 1.1. Prints the reason and the status. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <weft/component.h>

static weft_status print_reason(weft_status status, const char* reason) {
  puts(reason);
  return status;
}

int main(int count, char** words) {
  void* library = count == 3 ? dlopen(words[1], RTLD_NOW) : NULL;
  if (library == NULL) {
    return 2;
  }
  const weft_component* (*describe)(void) = NULL;
  *(void**)&describe = dlsym(library, "weft_describe_component");
  const weft_report_services report = {.size = sizeof report, .fail = print_reason};
  const weft_progress_services progress = {.size = offsetof(weft_progress_services, add_errand)};
  weft_host host = {.size = sizeof host, .report = &report};
  if (strcmp(words[2], "host") == 0) {
    host.size = offsetof(weft_host, hints);
  } else {
    host.progress = &progress;
  }
  const weft_component* component = describe();
  printf("status %d, built for %d.%d\n", component->open(&host), component->base_version.major,
         component->base_version.minor);
  return 0;
}
