"""Prints a program that runs random host code between kernels.

Every kernel changes the whole array, so a byte that a hook omits affects the
output: as a stale read, or as a write that the next kernel does not see.
"""

import random
import sys

SIZE = 8192
FUNCTION_COUNT = 40

PROLOGUE = f"""// expect: offload
#include "cases.h"
enum {{ SIZE = {SIZE} }};
static unsigned sum;
static unsigned char order[256];
NOINLINE static void kernel(unsigned *a, int n) {{
  for (int i = 0; i < n; i++) // must offload
    a[i] = a[i] * 1103515245 + i;
}}
NOINLINE static unsigned read_pair(const unsigned *p) {{ return p[0] ^ p[40]; }}
"""


def generate_number(rng: random.Random, value: int) -> str:
    return rng.choice([f"({value})", f"(k + {value})"])  # k is always zero.


def generate_subscript(rng: random.Random, counters: list[str]) -> str:
    terms = [str(rng.randrange(3500, 4500))]
    for counter in counters:
        stride = rng.choice([0, 1, 1, 2, 3, 31, 33, 50]) * rng.choice([1, -1])
        index = rng.choice([counter] * 4 + [f"(order[{counter}] % 20)"])
        terms.append(f"{generate_number(rng, stride)} * (int){index}")
    return " + ".join(terms)


def generate_access(rng: random.Random, counters: list[str]) -> str:
    element, other = (
        f"a[{generate_subscript(rng, counters)}]" for _ in range(2)
    )
    size = generate_number(rng, rng.choice([3, 16, 100, 1500]))
    return rng.choice(
        [
            f"sum = (sum ^ sum >> 7) * 31 + {element};",
            f"sum += {element};",
            f"{element} = {other} + 1;",
            f"{element} += sum;",
            f"if ({other} & 1) {element} ^= 5;",
            f"((unsigned char *)&{element})[3] = sum;",
            f"sum += read_pair(&{element});",
            f"memmove(&{element}, &{other}, {size});",
            f"memset(&{element}, sum, {size});",
            f"sum += !memcmp(&{element}, &{other}, {size});",
        ]
    )


def generate_loop(rng: random.Random, counters: list[str]) -> str:
    i = f"i{len(counters)}"
    kind = rng.choice(["int", "unsigned", "long", "size_t", "unsigned char"])
    end = rng.choice([generate_number(rng, rng.randrange(21)), *counters])
    header = rng.choice(
        [
            f"{kind} {i} = 0; {i} < {end}; {i} += {rng.choice([1, 1, 3])}",
            f"{kind} {i} = {end}; {i} > 0; {i}--",
            f"{kind} {i} = 0; {i} < SIZE_MAX - k && order[{i}] != 7; {i}++",
        ]
    )
    inner = [*counters, i]
    body = [generate_statement(rng, inner) for _ in range(rng.randint(1, 3))]
    if rng.random() < 0.2:
        body.append(f"if (a[{generate_subscript(rng, inner)}] % 9 == 0) break;")
    if not counters and rng.random() < 0.2:
        body.append(f"if ({i} == 1) kernel(a, SIZE + k);")
    rng.shuffle(body)
    return f"for ({header}) {{ {' '.join(body)} }}"


def generate_statement(rng: random.Random, counters: list[str]) -> str:
    is_loop = len(counters) < 3 and rng.random() < 0.7 / (1 + len(counters))
    return (generate_loop if is_loop else generate_access)(rng, counters)


def main() -> None:
    rng = random.Random(int(sys.argv[1]))
    print(PROLOGUE)
    for index in range(FUNCTION_COUNT):
        print(f"NOINLINE void host_code{index}(unsigned *a, int k) {{")
        for _ in range(2):
            print("  kernel(a, SIZE + k);\n ", generate_statement(rng, []))
        print("}")
    print("int main(void) {\n  unsigned *a = calloc(SIZE, sizeof *a);")
    print("  for (int i = 0; i < opaque(256); i++) order[i] = i * 3 % 23;")
    for index in range(FUNCTION_COUNT):
        print(f'  host_code{index}(a, opaque(0));\n  printf("%u\\n", sum);')
    print("  kernel(a, SIZE);\n  print_hash((double *)a, SIZE / 2);\n}")


if __name__ == "__main__":
    main()
