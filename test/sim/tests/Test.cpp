#include "tests/Test.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

struct Test {
  const char *Name;
  void (*Body)();
  bool Portable;
};

std::vector<Test> &getTests() {
  static std::vector<Test> Tests;
  return Tests;
}

std::string readContents(int File) {
  return readFile("/proc/self/fd/" + std::to_string(File));
}

bool runTest(const Test &T) {
  int Errors = memfd_create("errors", 0);
  std::fflush(stdout);
  pid_t Child = fork();
  if (Child == 0) {
    dup2(Errors, STDERR_FILENO);
    T.Body();
    std::exit(0);
  }
  int Status = -1;
  waitpid(Child, &Status, 0);
  if (Status != 0)
    std::printf("%sFAILED: %s\n", readContents(Errors).c_str(), T.Name);
  close(Errors);
  return Status == 0;
}

} // namespace

bool registerTest(const char *Name, void (*Body)(), bool Portable) {
  getTests().push_back({Name, Body, Portable});
  return true;
}

bool wasReported(const std::string &Text) {
  return readContents(STDERR_FILENO).find(Text) != std::string::npos;
}

std::string makeKernelText(const std::string &Body,
                           const std::string &Declarations, unsigned Target) {
  return makePtxHeader(Target) + Declarations +
         ".visible .entry kernel(.param .b64 parameter) {\n"
         ".reg .pred p<8>; .reg .b32 r<8>; .reg .b64 l<8>;\n"
         "ld.param.b64 l0, [parameter]; mov.b32 r0, %tid.x;\n" +
         Body + "\n}\n";
}

int main(int Count, char **Arguments) {
  std::string Only = Count > 1 ? Arguments[1] : "";
  int Ran = 0;
  int Failed = 0;
  for (const Test &T : getTests())
    if (Only.empty() || Only == T.Name ||
        (Only == "--portable" && T.Portable)) {
      ++Ran;
      Failed += !runTest(T);
    }
  std::printf("%d of %d tests passed\n", Ran - Failed, Ran);
  return Failed || !Ran;
}
