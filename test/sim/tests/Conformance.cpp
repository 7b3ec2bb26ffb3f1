// Runs each line of instructions.txt on edge values and seeded random ones, and
// compares a digest of the results with the one that a real GPU gave.
//
//   sim-conformance check FILE    compares
//   sim-conformance record FILE   prints the file with this device's digests
//   sim-conformance dump FILE     prints each result, to diff two devices
#include "tests/Client.h"

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <random>
#include <sstream>

namespace {

constexpr LaunchConfig Grid = {.Blocks = 32, .Threads = 128};
constexpr size_t CaseCount = size_t(Grid.Blocks) * Grid.Threads;
constexpr size_t DigestLength = 8;

/// One value for each kind of register; the smaller integers share the first.
struct Values {
  uint64_t Integer;
  double Double;
  float Single;
  uint32_t Unused;
};
using Case = std::array<Values, 4>;

template <class T> T getEdgeFloat(uint64_t Index) {
  using Limits = std::numeric_limits<T>;
  const T Edges[] = {0,
                     1,
                     0.5,
                     1.5,
                     2.5,
                     T(0.1),
                     3,
                     0x1p15,
                     0x1p31,
                     0x1p32,
                     0x1p63,
                     0x1p64,
                     Limits::denorm_min(),
                     Limits::min() / 4 * 3,
                     Limits::min(),
                     Limits::epsilon() / 2,
                     Limits::max(),
                     Limits::infinity(),
                     Limits::quiet_NaN()};
  T Size = Edges[Index / 2 % std::size(Edges)];
  return Index % 2 ? -Size : Size;
}

Values getEdgeValues(uint64_t Index) {
  constexpr uint64_t Edges[] = {
      0,      1,         2,         7,          15,       16,  31,
      32,     33,        63,        64,         127,      255, 0x7fff,
      0xffff, 0x1000001, INT32_MAX, UINT32_MAX, INT64_MAX};
  uint64_t Integer = Edges[Index / 2 % std::size(Edges)];
  return {Index % 2 ? ~Integer : Integer, getEdgeFloat<double>(Index),
          getEdgeFloat<float>(Index), 0};
}

Values makeRandomValues(std::mt19937_64 &Random) {
  uint64_t Bits = Random();
  uint64_t Choice = Random();
  if (Choice % 8 == 0)
    return getEdgeValues(Bits);
  if (Choice % 8 == 1)
    return {Bits, std::bit_cast<double>(Bits),
            std::bit_cast<float>(static_cast<uint32_t>(Bits)), 0};
  double Moderate =
      std::ldexp(static_cast<int64_t>(Bits), Choice / 8 % 24 - 70);
  return {Choice % 2 ? Bits : Bits >> (Choice >> 58), Moderate,
          static_cast<float>(Moderate), 0};
}

/// Every pair of edge values comes first, as operands 1 and 2.
std::vector<Case> makeCases() {
  constexpr size_t EdgeCount = 38;
  std::mt19937_64 Random(1);
  std::vector<Case> Cases(CaseCount);
  for (size_t N = 0; N < CaseCount; ++N) {
    for (Values &Operand : Cases[N])
      Operand = makeRandomValues(Random);
    if (N < EdgeCount * EdgeCount) {
      Cases[N][0] = getEdgeValues(N / EdgeCount);
      Cases[N][1] = getEdgeValues(N % EdgeCount);
    }
  }
  return Cases;
}

std::string wrapInKernel(const std::string &Statements) {
  std::ostringstream Ptx;
  Ptx << makePtxHeader()
      << R"(.entry kernel(.param .b64 cases, .param .b64 results) {
    .reg .pred p<5>; .reg .b16 h<5>; .reg .b32 r<5>, f<5>, id<3>;
    .reg .b64 l<5>, d<5>, in, out, slot, wide;
    mov.b32 id0, %ctaid.x; mov.b32 id1, %ntid.x; mov.b32 id2, %tid.x;
    mad.lo.u32 id0, id0, id1, id2;
    ld.param.b64 in, [cases]; mad.wide.u32 in, id0, 96, in;
    ld.param.b64 slot, [results]; mad.wide.u32 slot, id0, 24, slot;
    mov.pred p0, 0; mov.b16 h0, 0; mov.b32 r0, 0; mov.b64 l0, 0;
    mov.b32 f0, 0; mov.b64 d0, 0;
)";
  for (size_t N = 1; N <= 4; ++N) {
    size_t At = (N - 1) * sizeof(Values);
    for (const char *Load : {"ld.b16 h", "ld.b32 r", "ld.b64 l"})
      Ptx << Load << N << ", [in+" << At << "];\n";
    Ptx << "ld.b64 d" << N << ", [in+" << At + 8 << "];\n"
        << "ld.b32 f" << N << ", [in+" << At + 16 << "];\n"
        << "setp.lt.s16 p" << N << ", h" << N << ", 0;\n";
  }
  Ptx << Statements << R"(;
    cvt.u64.u16 wide, h0; xor.b64 l0, l0, wide;
    cvt.u64.u32 wide, r0; xor.b64 l0, l0, wide;
    @p0 not.b64 l0, l0;
    st.b64 [slot], l0; st.b64 [slot+8], d0; st.b32 [slot+16], f0;
  })";
  return Ptx.str();
}

/// `a<b,c>` stands for `ab` and `ac`.
void expand(const std::string &Pattern, std::vector<std::string> &Forms) {
  size_t Open = Pattern.find('<');
  if (Open == std::string::npos)
    return Forms.push_back(Pattern);
  size_t Close = Pattern.find('>', Open);
  CHECK(Close != std::string::npos);
  for (size_t Start = Open + 1, End = 0; Start <= Close; Start = End + 1) {
    End = Pattern.find_first_of(",>", Start);
    expand(Pattern.substr(0, Open) + Pattern.substr(Start, End - Start) +
               Pattern.substr(Close + 1),
           Forms);
  }
}

/// The sign and payload of a NaN are not promised.
template <class T> uint64_t canonicalize(T Value) {
  return std::isnan(Value) ? UINT64_MAX
                           : std::bit_cast<uint64_t>(double(Value));
}

class Runner {
public:
  std::string digest(const std::string &Pattern, bool Dump) const {
    std::vector<std::string> Forms;
    expand(Pattern, Forms);
    uint64_t Hash = 0;
    for (const std::string &Form : Forms) {
      CHECK_OK(run(loadKernel(wrapInKernel(Form)), Grid, Inputs, Outputs));
      std::vector<Values> Results = download<Values>(Outputs, CaseCount);
      for (size_t N = 0; N < CaseCount; ++N) {
        const Values &R = Results[N];
        for (uint64_t Word :
             {R.Integer, canonicalize(R.Double), canonicalize(R.Single)})
          Hash = (std::rotl(Hash, 29) ^ Word) * 0x9e3779b97f4a7c15;
        if (Dump)
          print(Form, Cases[N], R);
      }
    }
    char Text[DigestLength + 1];
    std::snprintf(Text, sizeof(Text), "%08x",
                  static_cast<uint32_t>(Hash >> 32));
    return Text;
  }

private:
  static void print(const std::string &Form, const Case &In,
                    const Values &Out) {
    std::printf("%s :", Form.c_str());
    for (const Values &V : {In[0], In[1], In[2], Out})
      std::printf(" (%lx %lx %lx)", V.Integer, canonicalize(V.Double),
                  canonicalize(V.Single));
    std::puts("");
  }

  std::vector<Case> Cases = makeCases();
  CUdeviceptr Inputs = upload(Cases);
  CUdeviceptr Outputs = upload(std::vector<Values>(CaseCount));
};

} // namespace

int main(int Count, char **Arguments) {
  CHECK(Count == 3);
  std::string Mode = Arguments[1];
  CHECK(Mode == "check" || Mode == "record" || Mode == "dump");
  startDevice();
  Runner Device;
  int Mismatches = 0;
  std::istringstream File(readFile(Arguments[2]));
  for (std::string Line; std::getline(File, Line);) {
    std::string Fresh = Line;
    if (Line.size() > DigestLength && Line[0] != '#')
      Fresh.replace(0, DigestLength,
                    Device.digest(Line.substr(DigestLength), Mode == "dump"));
    bool Differs = Mode == "check" && Fresh != Line;
    if (Differs || Mode == "record")
      std::printf("%s%s\n", Differs ? "differs: " : "", Fresh.c_str());
    Mismatches += Differs;
  }
  return Mismatches != 0;
}
