import { expect, test } from 'vitest';
import { brokenWord, tokenize } from './tokenizer';

// The tokens are pycocoevalcap 1.2's. It breaks the words of Punjabi, Malayalam, Kannada and Sinhala.
test.each([
  ['একটি কুকুর ঘাসে দৌড়াচ্ছে।', 'একটি কুকুর ঘাসে দৌড়াচ্ছে ।', undefined],
  ['ஒரு நாய் புல்லில் ஓடுகிறது.', 'ஒரு நாய் புல்லில் ஓடுகிறது', undefined],
  ['ఒక కుక్క గడ్డిలో పరుగెడుతోంది', 'ఒక కుక్క గడ్డిలో పరుగెడుతోంది', undefined],
  ['એક કૂતરો દોડે છે', 'એક કૂતરો દોડે છે', undefined],
  ['ਇੱਕ ਕੁੱਤਾ ਦੌੜਦਾ ਹੈ', 'ਇ ਕ ਕੁ ਤਾ ਦੌੜਦਾ ਹੈ', 'ਇੱਕ'],
  ['ഒരു നായ ഓടുന്നു', 'ഒരു നായ ഓടുന നു', 'ഓടുന്നു'],
  ['ಒಂದು ನಾಯಿ ಓಡುತ್ತಿದೆ', 'ಒ ದ ನ ಯ ಓಡ ತ ತ ದ', 'ಒಂದು'],
  ['බල්ලෙක් දුවනවා', 'බල ල ක ද වනව', 'බල්ලෙක්'],
  ['ໝາ ແລ່ນ ຢູ່', 'ໝາ ແລ່ນ ຢູ່', undefined],
  ['כֶּלֶב רָץ בַּבֵּית־סֵפֶר', 'כֶּלֶב רָץ בַּבֵּית ־ סֵפֶר', undefined],
  ['هٰذا كَلْبٌ، ٣٫٥ متر۔', 'هٰذا كَلْبٌ ، ٣٫٥ متر ۔', undefined],
])('%s', (text, tokens, broken) => {
  expect(tokenize(text).join(' ')).toBe(tokens);
  expect(brokenWord(text)).toBe(broken);
});
