/**
 * How Stanford's tokenizer 3.4.1 sorts characters, as the contents of regular expressions' classes. The lists come from
 * giving it each character in turn: `node dist/tools/parity/tokenizer.js --every-script`.
 */

const units = (ranges: string): string => ranges.replace(/\w+/g, '\\u{$&}').replace(/\s/g, '');

/** The letters and digits that it drops: those newer than it, and all above U+FFFF, since it reads UTF-16 units. */
export const UNKNOWN = units(`037f 0528-052f 0560 0588 05ef 0860-088f 08a1 08ad-08c9 0978 0980 09fc
  0af9 0c34 0c5a-0c5d 0c80 0cdc-0cdd 0d04 0d54-0d56 0d5f 0de6-0def 0e86 0e89
  0e8c 0e8e-0e93 0e98 0ea0 0ea8-0ea9 0eac 13f5-13fd 16f1-16f8 170d 171f 1878
  191d-191e 19b0-19c0 19c8-19c9 1b4c 1c80-1cbf 1cf2-1cf3 1cfa 2c2f 2c5f 312e-312f 31bb-31bf
  4db6-4dbf 9fcd-9fff a698-a69d a78f a794-a79f a7ab-a7f7 a8fd-a8fe a9e0-a9fe aa7e-aa7f ab30-abbf 10000-10ffff`);

/** The marks that may stand in a word. It drops the rest, such as the vowel signs of Kannada, Oriya and Sinhala. */
export const MARKS = units(`00ad 02c2-02c5 02d2-02df 02e5-02eb 02ed 02ef-036f 0375 0384-0385 03f6 0483-0487 055a-055f
  0591-05bd 05bf 05c1-05c2 05c4-05c5 05c7 0615-061a 064b-065e 0670 06d6-06e4 06e7-06ed 06fd-06fe
  070f 0711 0730-074a 07a6-07b0 07eb-07f3 0900-0903 093c 093e-094e 0951-0955 0962-0963 0981-0983
  09bc 09be-09c4 09c7-09c8 09cb-09cd 09d7 09e2-09e3 0a01-0a03 0a3c 0a3e-0a42 0a47-0a48 0a4b-0a4d
  0a81-0a83 0abc 0abe-0ac5 0ac7-0ac9 0acb-0acd 0b82 0bbe-0bc2 0bc6-0bc8 0bca-0bcd 0c01-0c03 0c3e-0c44
  0c46-0c48 0c4a-0c4d 0c55-0c56 0d3e-0d44 0d46-0d48 0e31 0e34-0e3a 0e47-0e4e 0eb1 0eb4-0ebc 0ec8-0ecd`);

/** The punctuation of other scripts that is a token of its own. */
export const SIGNS = units(`037e 0387 0589 05be 05c0 05c3 05c6 05f3-05f4 0600-0603 0606-060c 0614
  061b 061e-061f 066a 066d 06d4 0700-070d 07f6-07f8 0964-0965 0e4f 1fbd 2016-2017
  207a-207e 208a-208e`);
