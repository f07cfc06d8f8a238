import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { tokenize } from './tokenizer';

const seed = { seed: 4, numRuns: 300 };

describe('tokenize', () => {
  // Each right side is what pycocoevalcap 1.2 gave for the left.
  it.each([
    [
      "A rock 'n' roll band of the '80s at 5 o'clock, 12:30pm",
      "a rock 'n' roll band of the '80s at 5 o'clock 12:30 pm",
    ],
    [
      "A man's hat, the MAN'S HAT, DON'T WALK, can't won't ain't",
      "a man 's hat the man 's hat do n't walk ca n't wo n't ai n't",
    ],
    [
      'A St. Bernard on Main St., Mr. T vs. Dr. No etc. and no. 5 or No. five',
      'a st. bernard on main st. mr. t vs. dr. no etc. and no. 5 or no five',
    ],
    ["A sign: AT&T, b&w, M&M's, R&B, fish & chips", "a sign at&t b & w m&m 's r&b fish & chips"],
    ['A black/white photo and/or 24/7 w/ 1/2-inch a/b/c/d', 'a black/white photo and/or 24/7 w / 1/2-inch a/b/c / d'],
    [
      'A 3.5-inch, 10,000-foot, 4x4, 5\'10" man 2nd -5 +3 .5 3. 1990s',
      'a 3.5-inch 10,000-foot 4x4 5 10 man 2nd -5 +3 .5 3 1990s',
    ],
    ['A wow!! really?! what??? ... .... . . . -- --- -----', 'a wow !! really ?! what ??? -----'],
    [
      'A cat.dog U.S. u.s.a. a.m. e.g., i.e. Ph.D. plan B. The end',
      'a cat.dog u.s. u.s.a. a.m. e.g. i.e. ph.d. plan b the end',
    ],
    [
      'A mass. Mass. wash. Wash. ill. sat. sun. Sun. mar. miss. pa. la. in. ft. lb. oz. MASS. ST. AVE.',
      'a mass mass. wash wash. ill sat sun sun mar. miss pa la in ft. lb oz mass. st. ave.',
    ],
    [
      'A #hashtag @user # 5 100% a*b ** a_b __ a+b a=b ~x ^ | \\ a<b c>d',
      'a #hashtag @user # 5 100 % a * b ** a_b __ a + b a = b ~ x ^ | \\ a <b\u00a0c> d',
    ],
    [
      "A 'quoted' word and 'so' 'tis 'twas 'em 'nice' 'till 'ready' 'made' 'dog'",
      "a quoted word and so 't is 't was 'em nice 'till ready made dog",
    ],
    [
      "A ma'am O'Neil d'oeuvres hors d'oeuvre l'eau Hawai'i jack-o'-lantern o' goin' y'know",
      "a ma'am o'neil d'oeuvres hors d'oeuvre l'eau hawai'i jack-o lantern o goin y' know",
    ],
    [
      'A photo.jpg www.example.com example.com/a example.co.uk foo.org.',
      'a photo.jpg www.example.com example.com / a example.co.uk foo.org',
    ],
    [
      'A :) :-( ;) :D :P =) :o ^_^ :] <3 8) a:b note:Dog',
      'a :-rrb- :--lrb- ;-rrb- :d :p =-rrb- o ^_^ :] < 3 8 -rrb- a b note dog',
    ],
    [
      'A x-ray t-shirt. -dash dash- a--b a - b co-op, pro- anti- é-é',
      'a x-ray t-shirt dash dash a b a b co-op pro- anti- é-é',
    ],
    [
      'A ™ © ® • → ★ ♥ ¥ ₹ ₩ § µ º ² ⅛ ′ ″ ‚ „ ‹x› ¿ ¡ 。 、 ！ 「x」',
      'a ™ © ® • → ★ ♥ ¥ § µ º ² ⅛ ′ ″ ‚ „ x ¿ ¡ 。 、 ！ x',
    ],
    [
      "A “‘nested’” ‘‘x’’ ``y'' \"'z'\" dog’s dogs’ isn’t o’clock ’90s",
      "a ``` nested ''' x y z dog 's dogs is n't o’clock ’90s",
    ],
    [
      'A US$5 $5.99 5$ C++ c# &lt; &quot;x&quot; &#39;s &nbsp;x &eacute; &apos;s',
      "a us$ 5 $ 5.99 5 $ c++ c# < x &#39; s x &eacute; 's",
    ],
    [
      'A 555-123-4567 12 345 6789 12/25/2020 1-2 2020-12-25 1.2.3 1,2',
      'a 555-123-4567 12\u00a0345\u00a06789 12/25/2020 1-2 2020-12-25 1.2.3 1,2',
    ],
    [
      'A <unk> <UNK> </s> <a href="x"> <a b> <|endoftext|> [CLS] -LRB- x -RRB-',
      'a <unk> <unk> </s> <a\u00a0href="x"> <a\u00a0b> < | endoftext | > -lsb- cls -rsb- -lrb- x -rrb-',
    ],
    ['A dog., cat.; etc., shirt.: 3., a-b.,', 'a dog. cat. etc. shirt. 3. a-b.'],
    [
      "A it'sa she'd've 's 'S dog 's n't do n't 'd 'll 'm 're",
      "a it sa she 'd 've 's 's dog 's n't do n't 'd 'll 'm 're",
    ],
    ['A İstanbul ΣΟΦΟΣ नमस्ते สวัสดี مرحبا 한국 ｆｕｌｌ ٣', 'a i̇stanbul σοφος नमस्ते สวัสดี مرحبا 한국 ｆｕｌｌ ٣'],
    ['A letter B.', 'a letter b'],
  ])('cuts %j as the reference does', (text, expected) => {
    expect(tokenize(text).join(' ')).toBe(expected);
  });

  it('keeps a mixed fraction as one token', () => {
    expect(tokenize('a 2 3/4 inch nail')).toEqual(['a', '2\u00a03/4', 'inch', 'nail']);
  });

  it('reads any line break as a space', () => {
    expect(tokenize('one\ntwo\r\nthree\u2028four')).toEqual(['one', 'two', 'three', 'four']);
  });

  it.each(['', '   ', '...', '?', '🐕'])('finds no token in %j', (text) => {
    expect(tokenize(text)).toEqual([]);
  });

  it('gives lower-case tokens that are never empty and hold no space, for any text', () => {
    fc.assert(
      fc.property(fc.oneof(fc.string(), fc.fullUnicodeString(), fc.string16bits()), (text) => {
        for (const token of tokenize(text)) {
          expect(token).toMatch(/^[^ \n]+$/);
          expect(token).toBe(token.toLowerCase());
        }
      }),
      seed,
    );
  });

  it('loses no letter or digit of plain text', () => {
    const alphanumerics = (text: string): string => text.toLowerCase().replace(/[^a-z0-9]/g, '');
    fc.assert(
      fc.property(fc.stringMatching(/^[A-Za-z0-9 .,'"!?/-]{0,60}$/), (text) => {
        expect(alphanumerics(tokenize(text).join(''))).toBe(alphanumerics(text));
      }),
      seed,
    );
  });

  it('cuts words alike on the fast path (before a space) and by the rules (before a comma or tab)', () => {
    const word = fc.oneof(fc.stringMatching(/^[A-Za-z]{1,8}$/), fc.constantFrom('cannot', 'Gonna'));
    fc.assert(
      fc.property(fc.array(word), fc.constantFrom(', ', '\t', '   '), (words, separator) => {
        expect(tokenize(words.join(separator))).toEqual(tokenize(words.join(' ')));
      }),
      seed,
    );
  });
});
