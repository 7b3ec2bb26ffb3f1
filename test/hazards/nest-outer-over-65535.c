// expect: offload
// The outer loops have more iterations than a grid's y or z dimension has
// blocks.
#include "case.h"

int main(void) {
  int tall = opaque(300007), deep = opaque(70001), two = opaque(2),
      three = opaque(3);
  unsigned (*flat)[three] = (unsigned (*)[three])random_uints(tall * three);
  unsigned (*cube)[two][two] =
      (unsigned (*)[two][two])random_uints(deep * two * two);

  for (int i = 0; i < tall; i++) // must offload
    for (int j = 0; j < three; j++)
      flat[i][j] += i * 5 + j;
  show("flat", flat, tall * sizeof *flat);

  for (int i = 0; i < deep; i++) // must offload
    for (int j = 0; j < two; j++)
      for (int k = 0; k < two; k++)
        cube[i][j][k] += i * 7 + j * 3 + k;
  show("cube", cube, deep * sizeof *cube);
  free(flat), free(cube);
}
