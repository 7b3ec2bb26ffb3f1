// expect: offload
// A global object runs loops in its constructor before main and in its
// destructor after main.
#include "case.h"

class Table {
  int n = opaque(30011);
  unsigned *cells = random_uints(n);

public:
  Table() { advance(1); }
  ~Table() {
    advance(3);
    show("destructor", cells, n * sizeof *cells);
    free(cells);
  }
  NOINLINE void advance(unsigned salt) {
    unsigned *a = cells;
    for (int i = 0, count = n; i < count; i++) // must offload
      a[i] = a[i] * 5 + salt + i;
  }
  unsigned middle() const { return cells[n / 2]; }
};

static Table table;

int main() {
  unsigned before_main = table.middle();
  SHOW(&before_main, 1);
  table.advance(2);
}
