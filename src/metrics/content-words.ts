/** English closed-class words, as the scoring tokenizer spells them. */
const FUNCTION_WORDS = new Set(
  `a an the this that these those some any each every another other both all either neither no such
  i me my you your he him his she her it its we us our they them their itself himself herself themselves
  who whom whose which what where when why how there here
  am is are was were be been being has have had having do does did will would shall should could may might must
  's 're 've 'd 'll 'm n't not and or but nor so yet if as than because while very too also just
  about above across after against along alongside among around at atop before behind below beneath beside between
  beyond by down during for from in inside into near next of off on onto out outside over past through to toward
  towards under underneath until up upon with within without`.split(/\s+/),
);

/** False for function words, brackets (spelt "-lrb-" and so on) and symbols. */
export function isContentWord(token: string): boolean {
  return !FUNCTION_WORDS.has(token) && /^[\p{L}\p{N}]/u.test(token);
}
