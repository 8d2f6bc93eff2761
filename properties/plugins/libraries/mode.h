/* Each test plug-in has many ways to be right or wrong. The environment chooses. */
#pragma once

#include <stdlib.h>
#include <tensorlaws/plugin.h>

static inline int in_mode(const char* name) {
  const char* mode = getenv("MODE");
  return mode && strcmp(mode, name) == 0;
}

/* DESCRIPTION replaces the plug-in's own. */
static inline const char* described(const char* own) {
  const char* given = getenv("DESCRIPTION");
  return given ? given : own;
}
