/* Each test plug-in has correct and buggy modes. The environment variable MODE picks one. */
#pragma once

#include <stdlib.h>
#include <tensorlaws/plugin.h>

static inline int in_mode(const char* name) {
  const char* mode = getenv("MODE");
  return mode && strcmp(mode, name) == 0;
}

/* The environment variable DESCRIPTION replaces the plug-in's own description. */
static inline const char* described(const char* own) {
  const char* given = getenv("DESCRIPTION");
  return given ? given : own;
}
