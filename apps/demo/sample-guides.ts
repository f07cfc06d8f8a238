/**
 * The samples that the page offers, with guides on which both default models are right. sample-guides.test.ts holds their
 * captions, so that a new model's are read again.
 */
export const SAMPLE_GUIDES = {
  astronaut: ['rocket', 'astronaut', 'smiles'],
  cat: ['cat', 'green eyes', 'tabby cat'],
  coffee: ['espresso', 'table', 'plate'],
  photographer: ['coat', 'man', 'video camera'],
};
