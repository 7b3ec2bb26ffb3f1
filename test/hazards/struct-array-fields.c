// expect: offload
// A loop updates some fields of an array of mixed-type structs and must leave
// the others alone.
#include "case.h"

struct particle { // 24 bytes, no padding
  double position;
  float speed;
  unsigned id;
  short age, kind;
  unsigned char flags[4];
};
_Static_assert(sizeof(struct particle) == 24, "the hash must not see padding");

int main(void) {
  int n = opaque(20011);
  struct particle *p = NEW(struct particle, n);
  for (int i = 0; i < n; i++) {
    p[i].position = rnd_real();
    p[i].speed = (float)rnd_real();
    p[i].id = rnd();
    p[i].age = rnd() % 1000;
    p[i].kind = rnd() % 7;
    for (int k = 0; k < 4; k++)
      p[i].flags[k] = (unsigned char)rnd();
  }
  for (int i = 0; i < n; i++) { // must offload
    p[i].position += p[i].speed;
    p[i].age += p[i].kind;
    p[i].flags[2] = p[i].speed < 0;
  }
  SHOW(p, n);
  free(p);
}
