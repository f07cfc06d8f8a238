import { expect, test } from 'vitest';
import { scoreCaptions } from './score';

const [DOG, BOAT] = ['a dog runs on the grass', 'two people row a boat'];

async function warningsOf(captions, references, metrics = ['cider']) {
  const warnings = [];
  const examples = captions.map((caption, id) => ({ id, caption, references: [references[id]] }));
  await scoreCaptions(examples, { metrics, resamples: 0, onWarning: (message) => warnings.push(message) });
  return warnings;
}

const long = (text) => Array(5).fill(text).join(', ');

test.each([
  [[`<s> ${DOG}</s>`, BOAT], [DOG, BOAT], '1 of 2 candidates hold special tokens (<s>, </s>)'],
  [
    [`${DOG}<|endoftext|>`, `[CLS] ${BOAT}`],
    [DOG, BOAT],
    '2 of 2 candidates hold special tokens (<|endoftext|>, [CLS])',
  ],
  [[DOG, BOAT], [`startseq ${DOG} endseq`, BOAT], '1 of 2 references hold special tokens (startseq, endseq)'],
  [['两个人在湖上划船', '犬が芝生を走っている'], ['两 个 人', '犬 が 走る'], '2 of 2 candidates have no spaces'],
  [[DOG, BOAT], ['สุนัขวิ่งบนสนามหญ้า', BOAT], '1 of 2 references have no spaces'],
  [['ಒಂದು ನಾಯಿ', BOAT], [DOG, BOAT], '1 of 2 candidates have words, such as "ಒಂದು", with letters or marks'],
  [['سگ می\u200cدود', BOAT], [DOG, BOAT], 'such as "می\u200cدود"'],
  [
    [DOG, BOAT].map(long),
    [DOG, BOAT],
    "The candidates are 5.0 times as long as the references (28 words against 6), so the scores say more about length than about content. CIDEr's length penalty",
  ],
  [[DOG, BOAT], [DOG, BOAT].map(long), 'The references are 5.0 times as long as the candidates'],
])('%j against %j gets one warning', async (captions, references, warning) => {
  expect(await warningsOf(captions, references)).toEqual([expect.stringContaining(warning)]);
});

test.each([
  ['a sign that says 3 < 4 > 2', 'a [red] door, seen end on ❤️'],
  ['两个 人 在 湖上 划船', 'テニス ラケット を 持った 男性'],
  ['สุนัข วิ่ง บน สนามหญ้า', 'a shop sign reading 東京 at night'],
  ['একটি কুকুর দৌড়াচ্ছে', 'ஒரு நாய் ஓடுகிறது'],
])('"%s" and "%s" get none', async (...texts) => {
  expect(await warningsOf(texts, texts)).toEqual([]);
});
