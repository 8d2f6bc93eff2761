#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include "testing/worker.h"

int main(int count, char** arguments) {
  if (count == 3 && std::string(arguments[1]) == "worker") {
    return tensorlaws::testing::serve_own_target(arguments[2]);
  }
  return Catch::Session().run(count, arguments);
}
