/* The named fields; for a curve, its scalar field. Every interface takes its names from this list,
   to which new fields are added at the end. A row has the C++ name, the C name after NTTFORGE_,
   the name in flags and in Python, a generator of the whole group, and the prime. */
#pragma once

#define NTTFORGE_FIELDS(FIELD)                                                \
  FIELD(goldilocks, GOLDILOCKS, "goldilocks", 7, "0xffffffff00000001")        \
  FIELD(babybear, BABYBEAR, "babybear", 31, "0x78000001")                     \
  FIELD(koalabear, KOALABEAR, "koalabear", 3, "0x7f000001")                   \
  FIELD(bn254, BN254, "bn254", 5,                                             \
        "0x30644e72e131a029b85045b68181585d2833e84879b9709143e1f593f0000001") \
  FIELD(bls12_381, BLS12_381, "bls12-381", 7,                                 \
        "0x73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001") \
  FIELD(bls12_377, BLS12_377, "bls12-377", 22,                                \
        "0x12ab655e9a2ca55660b44d1e5c37b00159aa76fed00000010a11800000000001") \
  FIELD(pallas, PALLAS, "pallas", 5,                                          \
        "0x40000000000000000000000000000000224698fc0994a8dd8c46eb2100000001")
