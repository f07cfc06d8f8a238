/** The pretrained model's subtokens, and the chat turn in which it is asked for a caption. */
import { UserError } from '../io/errors';
import { modelText, type Tokenizer } from '../text/vocabulary';

/** What we read of tokenizer.json. */
export interface TokenizerFile {
  added_tokens: { id: number; content: string }[];
}

export interface Prompt {
  /** What all of a photo's guides share: the subtokens before the photo's own, and those after them. */
  opening: [number[], number[]];
  /** The rest of the turn, up to the caption's first subtoken. */
  rest(guide: readonly number[]): number[];
}

const PARTS = /^([^[\]{}]*)\[([^[\]{}]*)\{guide\}([^[\]{}]*)\]([^[\]{}]*)$/;

export function checkPrompt(template: string): void {
  if (!PARTS.test(template))
    throw new UserError(
      `The prompt "${template}" must hold {guide} once, within square brackets around all that is left out when ` +
        'there is no guide: "Write a caption[ about the {guide}]."',
    );
}

export async function promptOf(file: TokenizerFile, template: string): Promise<[Tokenizer, Prompt]> {
  const { Tokenizer: Published } = await import('@huggingface/tokenizers');
  // Built without its special tokens, it spells "<image>" in a guide as it would any other text.
  const published = new Published({ ...file, added_tokens: [] }, { clean_up_tokenization_spaces: false });
  const special = new Map(file.added_tokens.map(({ content, id }) => [content, id]));
  const mark = (content: string): number => special.get(content) as number;
  const spell = (text: string): number[] => published.encode(text).ids;
  const marks = new Set(special.values());
  const textOf = (ids: readonly number[]): string => {
    const words = ids.filter((id) => !marks.has(id));
    return words.length > 0 ? published.decode(words) : '';
  };

  const tokenizer: Tokenizer = {
    pieces: Array.from({ length: Math.max(...marks) + 1 }, (_, id) => textOf([id])),
    padding: mark('<|im_end|>'),
    start: mark('<|im_start|>'),
    end: mark('<end_of_utterance>'),
    encode: (text) => (modelText(text) ? spell(` ${modelText(text)}`) : []),
    decode: (ids) => textOf(Array.from(ids)).replace(/\s+/g, ' ').trim(),
  };
  const [, shared, before, after, closing] = PARTS.exec(template) as string[];
  const gap = shared.endsWith(' ') ? ' ' : ''; // A space belongs to the word after it.
  const around = mark('<fake_token_around_image>');
  return [
    tokenizer,
    {
      opening: [
        [tokenizer.start, ...spell('User:'), around, mark('<global-img>')],
        [around, ...spell(shared.trimEnd())],
      ],
      rest(guide) {
        const asked = guide.length > 0 ? before + tokenizer.decode(guide) + after : '';
        return [...spell(gap + asked + closing), tokenizer.end, ...spell('\nAssistant:')];
      },
    },
  ];
}
