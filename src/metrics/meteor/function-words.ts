/** The 93 words that METEOR 1.5 discounts in English: those above a frequency of 0.001 in its training text. */
export const functionWords: ReadonlySet<string> = new Set(
  `" $ ' 's 't ( ) , - -- -lrb- -rrb- . : ? a about after all also an and are as at be been but by can could first
for from had has have he her his i if in into is it its last more new no not of on one or other out over people
s said she so some than that the their there they this time to two up was we were what when which who will with
would year years you — ’ “ ”`.split(/\s+/),
);
